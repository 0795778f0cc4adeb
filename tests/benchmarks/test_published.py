"""What the benchmarks promise."""

import pytest
from helpers import slow_except
from learning.studies import STUDIES

from jaxmarl.base.files import CONFIGS
from jaxmarl.config.arguments import GROUPS, parse
from jaxmarl.config.composing import compose
from jaxmarl.training.plan import checked_learner

RECIPES = [f"{path.parent.name}/{path.stem}" for path in sorted(CONFIGS.glob("recipe/*/*.yaml"))]
STANDS_FOR = {  # a task for each family's recipe
    "codecraft": "micro_practice",
    "smax": "smax_8m",
    "mpe": "mpe_reference",
    "lbf": "lbf_15x15_4p_5f",
    "rware": "rware_small_4ag",
    "overcooked": "overcooked_grounded_coord_simple",
    "pgx": "pgx:connect_four",
    "general": "two_step",
}


@pytest.mark.parametrize("name", slow_except(STUDIES, "qmix-two-step"))
def test_each_study_is_a_command_that_works_on_several_seeds(name):
    study = STUDIES[name]
    assert checked_learner(compose(parse(study.command.split(), (), GROUPS))).steps_per_iteration
    assert study.seeds >= 3


@pytest.mark.parametrize("pair", slow_except(RECIPES, "ppo/arena"))
def test_evaluation_along_the_way_is_a_small_share_of_each_recipe(pair):
    """In game steps, if every game lasts to its limit. They cost less than training's, which are also learned from."""
    algo, task = pair.split("/")
    config = compose({"algo": algo, "env": STANDS_FOR.get(task, task)})
    evaluation = config.run.eval
    played = evaluation.batch * len(config.eval_opponents) * config.eval_game.spec.max_steps
    assert played <= evaluation.every / 2
