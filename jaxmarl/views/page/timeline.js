// Each team's score or return along the game, and where we are in it.

function drawTimeline(canvas, game, step) {
  const context = freshContext(canvas);
  const values = [0, ...game.teams.flatMap((team) => team.curve)];
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const [width, height, margin] = [canvas.clientWidth, canvas.clientHeight, 6];
  const x = (at) => 1 + ((width - 2) * at) / (game.frames.length - 1);
  const y = (value) => height - margin - ((height - 2 * margin) * (value - low)) / (high - low || 1);
  const stroke = (points, colour, lineWidth) => {
    Object.assign(context, { strokeStyle: colour, lineWidth }).beginPath();
    for (const point of points) context.lineTo(...point);
    context.stroke();
  };

  canvas.style.background = game.backdrop;
  stroke([[0, y(0)], [width, y(0)]], "#66728a", 1);
  for (const { curve, colour } of game.teams) stroke(curve.map((value, at) => [x(at), y(value)]), colour, 2);
  stroke([[x(step), 0], [x(step), height]], "#ffffff", 2);
  Object.assign(context, { fillStyle: "#9aa6bb", font: "11px system-ui, sans-serif", textAlign: "left" });
  Object.assign(context, { strokeStyle: game.backdrop, lineWidth: 5 });
  for (const label of [[`${game.figure} ${high}`, 8, 9], [low, 8, height - 8]]) {
    context.strokeText(...label);
    context.fillText(...label);
  }
}
