// The panel about the selected unit, and the key under it.

/** Why a unit that is on the map shows no action, if it does not. */
function silence(game, unit, step) {
  if (unit.actions !== undefined) return "";
  if (step === game.frames.length - 1) return "This is the last step, so it takes no action.";
  return unit.inactive ? idleness(game, unit.life, step) : "A script plays it, so there is no policy to show.";
}

/** `selection` is the index of a life, or null; `known` are its `whereabouts`. */
function showUnit(game, things, step, viewer, selection, known) {
  const life = game.lives[selection];
  const unit = known.isThere ? known.thing.unit : null;
  const name = known.thing ? game.texts[known.thing.unit.name] : life?.name;
  byId("unit-name").replaceChildren(life ? inColour(game.teams[life.team], titleOf(life, name)) : "No unit selected");
  byId("hint").hidden = Boolean(life);
  byId("deselect").hidden = !life;
  say("absence", known.absence);
  say("find", known.shownAt === undefined ? "" : `See it at step ${known.shownAt}`);
  say("silence", unit && silence(game, unit, step));
  say("unit-status", unit && game.texts[unit.status]);
  byId("condition").hidden = !unit;
  showActions(game, unit?.actions === undefined ? null : unit, life?.team);
  showValue(game, unit, life?.team);
  showOwnValue(game, unit, life?.team);
  if (!unit) return;
  const closeUp = byId("close-up");
  drawScene(new Camera(closeUp, known.thing.x, known.thing.y, (0.28 * closeUp.clientHeight) / unit.radius), game, things, viewer);
}

function showLegend(game) {
  byId("legend").parentElement.hidden = !game.legend.length;
  byId("legend").replaceChildren();
  for (const [sprite, label] of game.legend) {
    const icon = element("canvas");
    byId("legend").append(element("li", {}, icon, label));
    drawIcon(icon, game.sprites[sprite]);
  }
}
