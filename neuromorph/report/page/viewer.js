// Draws each soma on a plain 2D canvas, when it scrolls into view: browsers allow few WebGL ones.
const VERTICES = FACES.length / 2 + 2;
const MEASURED = [230, 159, 0], MADE_UP = [0, 114, 178];

async function unpack(canvas) {
  const packed = Uint8Array.from(atob(canvas.dataset.model), (letter) => letter.charCodeAt(0));
  const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Int8Array(await new Response(stream).arrayBuffer());
}

function draw(canvas, bytes, yaw, pitch) {
  const count = Number(canvas.dataset.points), pen = canvas.getContext("2d");
  const half = canvas.width / 2, zoom = half / 127;
  const points = Array.from({ length: count }, (_, i) => {
    const x = bytes[i], y = bytes[count + i], z = bytes[2 * count + i];
    const across = x * Math.cos(yaw) + z * Math.sin(yaw), deep = z * Math.cos(yaw) - x * Math.sin(yaw);
    const up = y * Math.cos(pitch) - deep * Math.sin(pitch);
    return [half + zoom * across, half - zoom * up, zoom * (y * Math.sin(pitch) + deep * Math.cos(pitch))];
  });
  const dots = (inFront) => {
    pen.fillStyle = "#666";
    for (const [x, y, z] of points.slice(VERTICES)) if (z > 0 === inFront) pen.fillRect(x, y, 1.3, 1.3);
  };
  pen.clearRect(0, 0, canvas.width, canvas.height);
  dots(false);
  const depth = (face) => points[face[0]][2] + points[face[1]][2] + points[face[2]][2];
  for (const face of [...FACES].sort((a, b) => depth(a) - depth(b))) {
    const [a, b, c] = face.map((i) => points[i]);
    const u = b.map((v, i) => v - a[i]), w = c.map((v, i) => v - a[i]);
    const normal = [u[1] * w[2] - u[2] * w[1], u[2] * w[0] - u[0] * w[2], u[0] * w[1] - u[1] * w[0]];
    const light = 0.5 + 0.5 * Math.abs(normal[2]) / (Math.hypot(...normal) || 1);
    const colour = face.filter((i) => bytes[3 * count + i]).length > 1 ? MADE_UP : MEASURED;
    pen.fillStyle = pen.strokeStyle = `rgb(${colour.map((value) => value * light)})`;
    pen.beginPath();
    for (const [x, y] of [a, b, c]) pen.lineTo(x, y);
    pen.fill();
    pen.stroke();
  }
  dots(true);
  pen.fillStyle = "#000";
  pen.fillRect(6, canvas.height - 8, 5 * half / Number(canvas.dataset.reach), 2);
  pen.fillText("5 µm", 6, canvas.height - 12);
}

function show(canvas, bytes) {
  if (canvas.dataset.drawn) return;
  let yaw = 0, pitch = 0;
  const turn = (right, down) => draw(canvas, bytes, yaw += right / 60, pitch += down / 60);
  canvas.onpointerdown = (event) => canvas.setPointerCapture(event.pointerId);
  canvas.onpointermove = (event) => event.buttons && turn(event.movementX, event.movementY);
  canvas.onkeydown = (event) => {
    const step = { ArrowLeft: [-10, 0], ArrowRight: [10, 0], ArrowUp: [0, -10], ArrowDown: [0, 10] }[event.key];
    if (step) { event.preventDefault(); turn(...step); }
  };
  turn(0, 0);
  canvas.dataset.drawn = "yes";
}

// All are unpacked at once, since printing cannot wait for that.
const unpacked = new Map();
const watcher = new IntersectionObserver((entries) => {
  for (const { isIntersecting, target } of entries) if (isIntersecting) show(target, unpacked.get(target));
});
addEventListener("beforeprint", () => unpacked.forEach((bytes, canvas) => show(canvas, bytes)));
Promise.all([...document.querySelectorAll("canvas")].map(async (canvas) => {
  unpacked.set(canvas, await unpack(canvas));
  watcher.observe(canvas);
})).then(() => { document.body.dataset.unpacked = "yes"; });
