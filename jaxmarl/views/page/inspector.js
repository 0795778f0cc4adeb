// The panel about the selected unit. All text goes in as text, never as markup.

const byId = (id) => document.getElementById(id);

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function actionRow(name, share, figure, className = "") {
  const bar = element("div", { style: `width: ${100 * share}%` });
  return element("tr", { className }, element("td", {}, name), element("td", { className: "bar" }, bar), element("td", {}, figure));
}

/** A heading, and a row for each action. */
function actionTable(game, { actions, action, legal, chances, actionValues }) {
  const names = game.texts[actions];
  if (Array.isArray(action)) {
    const [low, high] = game.bounds;
    return ["Its action", names.map((name, i) => actionRow(name, (action[i] - low) / (high - low), action[i].toFixed(2)))];
  }
  const allowed = game.texts[legal];
  const values = actionValues?.filter((_, i) => allowed[i]) ?? [];
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const rows = names.map((name, i) => {
    const mark = i === action ? "chosen" : "";
    if (!allowed[i]) return actionRow(name, 0, "", "illegal");
    if (chances) return actionRow(name, chances[i], `${Math.round(100 * chances[i])}%`, mark);
    if (actionValues) return actionRow(name, (actionValues[i] - low) / (high - low || 1), actionValues[i].toFixed(3), mark);
    return actionRow(name, Number(i === action), "", mark);
  });
  const heading = chances ? "The probability of each action" : actionValues ? "The value of each action" : "Its actions";
  return [`${heading}; it takes the one in bold`, rows];
}

/** `isLost` if a unit is selected, but is not in this frame. */
function showUnit(game, things, team, selected, isLost, isOver) {
  const unit = selected?.unit;
  const hint = isLost ? "The selected unit is not in view." : "Click one to see what its policy makes of the game.";
  byId("unit-name").textContent = unit ? game.texts[unit.name] : "No unit";
  byId("unit-status").textContent = unit ? game.texts[unit.status] : hint;
  byId("unit-value").textContent = unit?.value === undefined ? "" : `The critic's value: ${unit.value.toFixed(3)}`;
  byId("close-up").hidden = !unit;
  byId("actions").replaceChildren();
  if (!unit) return;
  drawScene(new Camera(byId("close-up"), selected.x, selected.y, 30 / unit.radius), game, things, team);
  const [heading, rows] = unit.actions === undefined ? [isOver ? "" : "A script plays it.", []] : actionTable(game, unit);
  byId("actions").append(element("caption", {}, heading), ...rows);
}

function showLegend(game) {
  byId("legend").parentElement.hidden = !game.legend.length;
  for (const [sprite, label] of game.legend) {
    const icon = element("canvas");
    byId("legend").append(element("li", {}, icon, label));
    drawIcon(icon, game.sprites[sprite]);
  }
}
