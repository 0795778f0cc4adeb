"""What a program that was compiled for a GPU asks of it, counted from its text.

A loop of fixed length counts that many times, and any other loop once. A branch counts its cheaper side for
`launches`, its costlier side for `most_launches` and the bytes, and all its sides for the loops that it can enter.
"""

import math
import re
from typing import NamedTuple

from speed.kernels import Listing

# These only name memory, or end what another instruction began.
_FREE = {"parameter", "constant", "tuple", "get-tuple-element", "bitcast", "after-all", "partition-id", "replica-id"}
_PARTLY_READ = {"dynamic-slice", "slice", "gather"}
_PARTLY_WRITTEN = {"dynamic-update-slice": 1, "scatter": 2}  # and which operand holds the new values


class Cost(NamedTuple):
    launches: int = 0  # of fusions, matrix products, sorts, copies and exchanges between devices
    most_launches: int = 0
    loops: int = 0  # whose length depends on data, so that each pass waits for the host
    scatters: int = 0
    bytes_moved: int = 0  # that the kernels read and write

    def times(self, count):
        return Cost(*(count * each for each in self))


def total(costs):
    return Cost(*map(sum, zip(*costs, strict=True)))


class Costs(Listing):
    def __init__(self, text):
        super().__init__(text)
        self.entry = re.search(r"^ENTRY %(\S+)", text, re.MULTILINE)[1]

    def rollout_step(self):
        """One step of every game, with the policy. `None` if no loop steps a game."""
        loop = self._rollout_loop()
        return loop and self.of_one_pass(loop)

    def gradient_step(self):
        """One pass of the innermost loop round the optimiser, less any rollout in it. `None` if nothing is learned."""
        scoped = [name for name in self.instructions if re.search(r"[/(]optimizer[/)]", self._own_origin(name))]
        around = [loops for name in scoped if (loops := self._loops_around(name))]
        if not around:
            return None
        # The compiler lifts what does not change, such as the rate, out of the loop.
        return self.of_one_pass(max(around, key=len)[0], without=self._rollout_loop())

    def of_one_pass(self, loop, without=None):
        parts = dict(re.findall(r"(body|condition)=%([\w.-]+)", self.instructions[loop].rest))
        if self.trips(loop):
            del parts["condition"]  # the host counts
        return total(self.of_computation(part, without) for part in parts.values())

    def of_computation(self, computation, without=None):
        return total(self.of(name, without) for name in self.members[computation] if name != without)

    def of(self, name, without=None):
        opcode = self.instructions[name].opcode
        if opcode in _FREE or opcode.endswith("-done"):
            return Cost()
        if opcode == "while":
            one_pass = self.of_one_pass(name, without)
            return one_pass.times(self.trips(name)) if self.trips(name) else total([one_pass, Cost(loops=1)])
        if opcode in ("conditional", "call"):
            sides = [self.of_computation(side, without) for side in self.called_by(name)]
            costliest = Cost(*map(max, zip(*sides, strict=True)))
            cheapest = min(side.launches for side in sides)
            return costliest._replace(launches=cheapest, loops=sum(side.loops for side in sides))
        inner = [self.instructions[each].opcode for body in self.called_by(name) for each in self.members[body]]
        return Cost(1, 1, 0, int("scatter" in (opcode, *inner)), self._bytes_moved(name))

    def trips(self, loop):
        known = re.search(r'"known_trip_count":\{"n":"(\d+)"', self.instructions[loop].rest)
        return known and int(known[1])

    def operands(self, name):
        return re.findall(r"%([\w.-]+)", self.instructions[name].rest.partition(")")[0])

    def _rollout_loop(self):
        loops = [name for name, each in self.instructions.items() if each.opcode == "while"]
        stepping = [name for name in loops if re.search(r"[/(]environment\)*/while$", self._own_origin(name))]
        return max(stepping, key=lambda name: self.of_one_pass(name).launches, default=None)

    def _own_origin(self, name):
        return re.search(r'op_name="([^"]*)"|$', self.instructions[name].rest)[1] or ""

    def _loops_around(self, name):
        """The innermost first."""
        caller = self.callers.get(self.instructions[name].computation)
        if caller is None:
            return []
        return [caller] * (self.instructions[caller].opcode == "while") + self._loops_around(caller)

    def _bytes_moved(self, name):
        """Operands and results, but only the part that is touched of one that is sliced, or updated in place."""
        if self.instructions[name].opcode != "fusion":
            return sum(map(self._size, (name, *self.operands(name))))
        members = self.members[self.called_by(name)[0]]
        root = members[-1]
        results = self.operands(root) if self.instructions[root].opcode == "tuple" else [root]
        parameters = [each for each in members if self.instructions[each].opcode == "parameter"]
        return sum(map(self._written, results)) + sum(self._read(each, members) for each in parameters)

    def _written(self, name):
        opcode = self.instructions[name].opcode
        if opcode == "bitcast":
            return self._written(self.operands(name)[0])
        return self._size(self.operands(name)[_PARTLY_WRITTEN[opcode]] if opcode in _PARTLY_WRITTEN else name)

    def _read(self, name, members):
        def read_by(user):
            opcode = self.instructions[user].opcode
            is_first = self.operands(user)[0] == name
            if opcode == "bitcast":
                return self._read(user, members)
            if is_first and opcode in _PARTLY_WRITTEN:
                return self._written(user) * (opcode == "scatter")
            return self._size(user if is_first and opcode in _PARTLY_READ else name)

        users = [each for each in members if name in self.operands(each)]
        return min(sum(map(read_by, users)), self._size(name)) if users else self._size(name)

    def _size(self, name):
        arrays = re.findall(r"\b(?:pred|[a-z]+(\d+)\w*)\[([\d,]*)\]", self.instructions[name].shape)
        return sum(int(bits or 8) // 8 * math.prod(map(int, filter(None, sizes.split(",")))) for bits, sizes in arrays)
