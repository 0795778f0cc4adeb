// What is being shown, and the controls that change it.

const SPEEDS = [0.125, 0.25, 0.5, 1, 2, 4, 8];
const CLICK_SLACK = 12; // pixels

async function readGame() {
  const bytes = Uint8Array.from(atob(byId("data").textContent), (letter) => letter.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

const game = await readGame();
const last = game.frames.length - 1;
const now = { time: 0, playing: false, selection: null, zoom: 1, panX: 0, panY: 0 };
const [stage, speed, view] = ["stage", "speed", "view"].map(byId);

const step = () => Math.floor(now.time);
const team = () => (view.value === "" ? null : Number(view.value));
const units = () => thingsOf(game.frames[step()], team()).filter((thing) => thing.unit);
const identity = ({ unit }) => `${unit.player}/${unit.slot}/${unit.name}`;
const inColour = ({ colour }, text) => element("span", { style: `color: ${colour}` }, text);

function camera() {
  const whole = Camera.showing(stage, game.frames[step()].bounds);
  return new Camera(stage, whole.x + now.panX, whole.y + now.panY, whole.scale * now.zoom);
}

function show(changes = {}) {
  Object.assign(now, changes);
  now.time = Math.min(Math.max(now.time, 0), last);
  now.playing &&= now.time < last;
  const frame = game.frames[step()];
  const things = thingsOf(frame, team());
  const selected = units().find((thing) => identity(thing) === now.selection);
  byId("caption").textContent = game.texts[frame.caption];
  byId("play").textContent = now.playing ? "Pause" : "Play";
  byId("step").textContent = `Step ${step()} of ${last}`;
  byId("scrub").value = step();
  byId("ending").hidden = step() < last;
  const figures = game.teams.map((each) => inColour(each, ` ${each.curve[step()].toFixed(2)}`));
  byId("figures").replaceChildren(game.figure, ...figures);
  showUnit(game, things, team(), selected, now.selection !== null, step() === last);
  drawScene(camera(), game, things, team(), selected);
  drawTimeline(byId("curves"), game, step());
}

function keepPlaying(before) {
  requestAnimationFrame((moment) => {
    const seconds = Math.min((moment - before) / 1000, 0.25); // a hidden tab gets no frames, and must not leap
    if (now.playing) show({ time: now.time + seconds * game.rate * speed.value });
    keepPlaying(moment);
  });
}

function togglePlay() {
  show({ playing: !now.playing, time: step() === last ? 0 : now.time });
}

function goTo(time) {
  show({ time, playing: false });
}

function selectAt({ offsetX, offsetY }) {
  const lens = camera();
  const gap = (thing) => {
    const [x, y] = lens.toScreen(thing.x, thing.y);
    return Math.hypot(x - offsetX, y - offsetY) - thing.unit.radius * lens.scale;
  };
  const [nearest] = units().filter((thing) => gap(thing) < CLICK_SLACK).sort((a, b) => gap(a) - gap(b));
  show({ selection: nearest ? identity(nearest) : null });
}

function selectNext() {
  const all = units().map(identity);
  show({ selection: all[(all.indexOf(now.selection) + 1) % all.length] ?? null });
}

function zoomAt(event) {
  event.preventDefault();
  const zoom = Math.min(Math.max(now.zoom * Math.exp(-event.deltaY / 400), 1), 20);
  const shift = (1 - now.zoom / zoom) / camera().scale; // keeps the point under the pointer in its place
  const panX = now.panX + shift * (event.offsetX - stage.clientWidth / 2);
  const panY = now.panY - shift * (event.offsetY - stage.clientHeight / 2);
  show(zoom === 1 ? { zoom, panX: 0, panY: 0 } : { zoom, panX, panY });
}

function choose(menu, index) {
  if (menu.options[index]) menu.selectedIndex = index;
  show();
}

const KEYS = {
  " ": togglePlay,
  arrowleft: (event) => goTo(step() - (event.shiftKey ? 10 : 1)),
  arrowright: (event) => goTo(step() + (event.shiftKey ? 10 : 1)),
  home: () => goTo(0),
  end: () => goTo(last),
  "+": () => choose(speed, speed.selectedIndex + 1),
  "=": () => choose(speed, speed.selectedIndex + 1),
  "-": () => choose(speed, speed.selectedIndex - 1),
  f: () => choose(view, (view.selectedIndex + 1) % view.length),
  u: selectNext,
  escape: () => show({ selection: null }),
};

function listen() {
  let dragged = 0;
  stage.onpointerdown = () => (dragged = 0);
  stage.onpointermove = ({ buttons, movementX, movementY }) => {
    if (!buttons || now.zoom === 1) return;
    dragged += Math.hypot(movementX, movementY);
    show({ panX: now.panX - movementX / camera().scale, panY: now.panY + movementY / camera().scale });
  };
  stage.onclick = (event) => dragged < CLICK_SLACK && selectAt(event);
  stage.addEventListener("wheel", zoomAt, { passive: false });
  byId("play").onclick = togglePlay;
  byId("scrub").oninput = ({ target }) => goTo(Number(target.value));
  view.onchange = window.onresize = () => show();
  document.onkeydown = (event) => {
    const action = KEYS[event.key.toLowerCase()];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action(event);
  };
}

function fillIn() {
  const names = game.teams.map((each) => (game.teams.length > 1 ? inColour(each, `${each.label}: ${each.name}`) : each.name));
  byId("teams").replaceChildren(...names.flatMap((name) => [" against ", name]).slice(1));
  document.title = byId("teams").textContent;
  byId("ending").textContent = game.ending;
  byId("scrub").max = last;
  speed.append(...SPEEDS.map((factor) => new Option(`${factor}\u00d7`, factor, false, factor === 1)));
  const hasFog = thingsOf(game.frames[0]).some((thing) => thing.sight);
  byId("view-label").hidden = byId("fog-key").hidden = !hasFog;
  if (hasFog) view.append(...game.teams.map(({ label }, index) => new Option(`What ${label} sees`, index)));
  showLegend(game);
}

fillIn();
listen();
show();
keepPlaying(performance.now());
