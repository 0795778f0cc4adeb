// What a policy makes of a unit's situation: its value, and a row for each action.

/** For each team, the ranges of its values over the whole game, so that bars compare from step to step. */
function scalesOf(game) {
  return game.teams.map((_, team) => {
    const units = game.tracks.filter((_, life) => game.lives[life].team === team).flat().map((thing) => thing.unit);
    const legalValues = ({ actionValues = [], legal }) => actionValues.filter((_, i) => game.texts[legal]?.[i]);
    const rangeOf = (name) => rangeWithZero(units.map((unit) => unit[name]));
    return { value: rangeOf("value"), ownValue: rangeOf("ownValue"), actions: rangeWithZero(units.flatMap(legalValues)) };
  });
}

const percentAlong = (value, [low, high]) => (100 * (clamp(value, low, high) - low)) / (high - low || 1);

/** From zero to `value`, leftwards if that is negative. */
function bar(value, range) {
  const [zero, end] = [percentAlong(0, range), percentAlong(value ?? 0, range)];
  const fill = element("div", { className: "fill", style: `left: ${Math.min(zero, end)}%; width: ${Math.abs(end - zero)}%` });
  return element("div", { className: "bar" }, fill, element("div", { className: "zero", style: `left: ${zero}%` }));
}

function axis(range) {
  const zero = percentAlong(0, range);
  const hasZero = range[0] <= 0 && range[1] >= 0;
  return element("div", { className: "axis" }, element("span", { style: `left: ${zero}%` }, hasZero ? "0" : ""));
}

const extent = (range) => range.map((end) => written(end, range)).join(" to ");

/** A heading, the range of the bars, and for each action a name, an amount and that amount in words. */
function actionsOf(game, { actions, action, legal, chances, actionValues }, scale) {
  const names = game.texts[actions];
  if (Array.isArray(action)) {
    const rows = names.slice(0, action.length).map((name, i) => ({ name, amount: action[i], words: written(action[i], game.bounds, 2) }));
    return { heading: "Each part of its action", range: game.bounds, hasAxis: true, rows };
  }
  const allowed = game.texts[legal];
  const hasRivals = allowed.filter(Boolean).length > 1;
  const rowsOf = (describe) =>
    names.map((name, i) => ({ name, isChosen: i === action, isIllegal: !allowed[i], ...(allowed[i] && describe(i)) }));
  if (chances) {
    const rows = rowsOf((i) => ({ amount: chances[i], words: percent(chances[i], hasRivals) }));
    return { heading: "The probability of each action", range: [0, 1], rows };
  }
  if (actionValues) {
    const rows = rowsOf((i) => ({ amount: actionValues[i], words: written(actionValues[i], scale) }));
    return { heading: "This unit's own value of each action", note: `The scale is from ${extent(scale)}.`, range: scale, hasAxis: true, rows };
  }
  return { heading: "Its actions", range: [0, 1], rows: rowsOf((i) => ({ amount: Number(i === action) })) };
}

function actionRow({ name, amount, words = "", isChosen, isIllegal }, range) {
  if (isIllegal) return element("tr", { className: "illegal" }, element("td", { colSpan: 3 }, name));
  const cells = [name, bar(amount, range), words].map((cell) => element("td", {}, cell));
  return element("tr", { className: isChosen ? "chosen" : "" }, ...cells);
}

/** The action that `unit` takes, at the top of the panel, and all of them below. Without a unit, neither. */
function showActions(game, unit, team) {
  byId("choice").hidden = byId("options").hidden = !unit;
  if (!unit) return byId("actions").replaceChildren();
  const { heading, note = "", range, hasAxis, rows } = actionsOf(game, unit, game.scales[team].actions);
  const chosen = Array.isArray(unit.action)
    ? { name: rows.map(({ name, words }) => `${name} ${words}`).join(", ") }
    : (rows[unit.action] ?? { name: `action ${unit.action}` });
  say("choice-name", chosen.name);
  const isForced = rows.length > 1 && rows.filter((row) => !row.isIllegal).length === 1;
  say("choice-figure", isForced ? "its only one" : chosen.words);
  say("options-heading", heading);
  say("options-note", `${note} ${rows.some((row) => row.isIllegal) ? "Dim actions are not allowed now." : ""}`.trim());
  byId("actions").replaceChildren(...rows.map((row) => actionRow(row, range)));
  byId("actions-axis").replaceChildren(hasAxis ? axis(range) : "");
}

function showValue(game, unit, team) {
  byId("value").hidden = unit?.value === undefined;
  if (byId("value").hidden) return;
  const { label, whoseValue } = game.teams[team];
  const range = game.scales[team].value;
  const [owner, meaning] = {
    team: [game.teams.length > 1 ? `${label} team` : "The team", "the whole team, not this unit alone"],
    player: [`Player ${unit.player}`, "all that player's units, not this one alone"],
    unit: ["This unit", "this unit"],
  }[whoseValue];
  say("value-owner", `${owner}'s value`);
  say("value-figure", written(unit.value, range));
  say("value-note", `The return expected for ${meaning}. The scale is from ${extent(range)}.`);
  byId("value-bar").replaceChildren(bar(unit.value, range), axis(range));
}

function showOwnValue(game, unit, team) {
  byId("own-value").hidden = unit?.ownValue === undefined;
  if (byId("own-value").hidden) return;
  const range = game.scales[team].ownValue;
  say("own-value-figure", written(unit.ownValue, range));
  say("own-value-note", `What it expects to be credited with, while it lives. The scale is from ${extent(range)}.`);
  byId("own-value-bar").replaceChildren(bar(unit.ownValue, range), axis(range));
}
