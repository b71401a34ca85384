// The asset in motion. It is rasterized here, since a remote desktop or a server often has no WebGL.
const CYCLE_SECONDS = 8;
const CAMERA_DISTANCE = 4.5; // In radii of the asset.
const LIGHT = [-0.37, 0.65, 0.66];

const canvas = document.querySelector("#joints canvas");
const playButton = document.querySelector("#play");
const { step, parts } = JSON.parse(document.querySelector("#mechanism").textContent);
const { width, height } = canvas;
const context = canvas.getContext("2d");
const frame = context.createImageData(width, height);
const pixels = new Uint32Array(frame.data.buffer);
const nearness = new Float32Array(pixels.length);
const view = { yaw: -32, pitch: 20 };
let playing = false, inSight = false, scheduled = false, started = 0;

const unpack = (text, Type) => new Type(Uint8Array.from(atob(text), (c) => c.charCodeAt(0)).buffer);
for (const part of parts) {
  part.value = 0;
  part.points = Float32Array.from(unpack(part.points, Int16Array), (value) => value * step);
  for (const surface of part.surfaces) surface.triangles = unpack(surface.triangles, Uint16Array);
}
const joints = parts.filter((part) => part.moves);

// Each part's displacement from rest. Parents come first.
function pose(valueOf) {
  const moved = [];
  for (const part of parts) {
    const value = valueOf(part), [x, y, z] = part.pivot;
    const parent = moved[part.parent] ?? new DOMMatrix();
    moved.push(part.unit === "m"
      ? parent.translate(...part.axis.map((along) => along * value))
      : parent.translate(x, y, z).rotateAxisAngle(...part.axis, value).translate(-x, -y, -z));
  }
  return moved;
}

function transformed(points, m) {
  const { m11, m12, m13, m21, m22, m23, m31, m32, m33, m41, m42, m43 } = m;
  const out = new Float32Array(points.length);
  for (let i = 0; i < points.length; i += 3) {
    const x = points[i], y = points[i + 1], z = points[i + 2];
    out[i] = m11 * x + m21 * y + m31 * z + m41;
    out[i + 1] = m12 * x + m22 * y + m32 * z + m42;
    out[i + 2] = m13 * x + m23 * y + m33 * z + m43;
  }
  return out;
}

// A sphere that holds the asset all the way from shut to open.
function bounds() {
  const clouds = [0, 0.5, 1].flatMap((share) =>
    pose((part) => share * part.opened).map((m, index) => transformed(parts[index].points, m)));
  const low = [Infinity, Infinity, Infinity], high = low.map((value) => -value);
  for (const cloud of clouds) cloud.forEach((value, i) => {
    low[i % 3] = Math.min(low[i % 3], value);
    high[i % 3] = Math.max(high[i % 3], value);
  });
  const center = low.map((value, i) => (value + high[i]) / 2);
  let radius = 1e-6;
  for (const cloud of clouds) for (let i = 0; i < cloud.length; i += 3) {
    radius = Math.max(radius, Math.hypot(cloud[i] - center[0], cloud[i + 1] - center[1], cloud[i + 2] - center[2]));
  }
  return { center, radius };
}
const { center, radius } = bounds();

// The triangle's color under a light that follows the camera, as a canvas stores it.
function shade(p, a, b, c, color) {
  const ux = p[b] - p[a], uy = p[b + 1] - p[a + 1], uz = p[b + 2] - p[a + 2];
  const vx = p[c] - p[a], vy = p[c + 1] - p[a + 1], vz = p[c + 2] - p[a + 2];
  const x = uy * vz - uz * vy, y = uz * vx - ux * vz, z = ux * vy - uy * vx;
  const towardsCamera = -Math.sign(x * p[a] + y * p[a + 1] + z * p[a + 2]);
  const lit = towardsCamera * (x * LIGHT[0] + y * LIGHT[1] + z * LIGHT[2]) / Math.sqrt(x * x + y * y + z * z);
  // Some light is added whatever the color, so that a black part keeps its form.
  const channel = (value) => Math.min(255, (value * 0.86 + 0.14) * (178 + 84 * lit));
  return 255 << 24 | channel(color[2]) << 16 | channel(color[1]) << 8 | channel(color[0]);
}

// Scan lines of one triangle, whose corners in `s` are x, y and 1 / distance.
function fill(s, a, b, c, color) {
  if (s[a + 1] > s[b + 1]) [a, b] = [b, a];
  if (s[b + 1] > s[c + 1]) [b, c] = [c, b];
  if (s[a + 1] > s[b + 1]) [a, b] = [b, a];
  const ux = s[b] - s[a], uy = s[b + 1] - s[a + 1], uz = s[b + 2] - s[a + 2];
  const vx = s[c] - s[a], vy = s[c + 1] - s[a + 1], vz = s[c + 2] - s[a + 2];
  const area = ux * vy - uy * vx;
  if (!area) return;
  const perX = (uz * vy - vz * uy) / area, perY = (vz * ux - uz * vx) / area;
  for (let y = Math.max(0, Math.ceil(s[a + 1])), bottom = Math.min(height, s[c + 1]); y < bottom; y++) {
    const down = y - s[a + 1], long = s[a] + vx * down / vy;
    const short = down < uy ? s[a] + ux * down / uy : s[b] + (vx - ux) * (down - uy) / (vy - uy);
    const left = Math.max(0, Math.ceil(Math.min(long, short))), right = Math.min(width, Math.ceil(Math.max(long, short)));
    let near = s[a + 2] + perX * (left - s[a]) + perY * down;
    for (let at = y * width + left, end = y * width + right; at < end; at++, near += perX) {
      if (near > nearness[at]) {
        nearness[at] = near;
        pixels[at] = color;
      }
    }
  }
}

function draw() {
  pixels.fill(0);
  nearness.fill(0);
  const camera = new DOMMatrix().translate(0, 0, -CAMERA_DISTANCE).scale3d(1 / radius)
    .rotateAxisAngle(1, 0, 0, view.pitch - 90).rotateAxisAngle(0, 0, 1, view.yaw).translate(...center.map((v) => -v));
  const focal = 0.49 * height * CAMERA_DISTANCE;
  pose((part) => part.value).forEach((moved, index) => {
    const points = transformed(parts[index].points, camera.multiply(moved)), screen = new Float32Array(points.length);
    for (let i = 0; i < points.length; i += 3) {
      const near = screen[i + 2] = 1 / Math.max(-points[i + 2], 0.01);
      screen[i] = width / 2 + focal * points[i] * near;
      screen[i + 1] = height / 2 - focal * points[i + 1] * near;
    }
    for (const { triangles, color } of parts[index].surfaces) for (let i = 0; i < triangles.length; i += 3) {
      const a = 3 * triangles[i], b = 3 * triangles[i + 1], c = 3 * triangles[i + 2];
      fill(screen, a, b, c, shade(points, a, b, c, color));
    }
  });
  context.putImageData(frame, 0, 0);
  for (const { slider, value, unit } of joints) {
    slider.value = value;
    slider.previousElementSibling.value = unit === "m" ? `${value.toFixed(3)} m` : `${value.toFixed(0)}°`;
  }
}

// Hinges open before slides and shut after them, as a door must for the rack behind it.
function advance(seconds) {
  const stages = ["°", "m"].filter((unit) => joints.some((joint) => joint.unit === unit));
  const there = 1 - Math.abs(1 - 2 * (seconds / CYCLE_SECONDS % 1));
  for (const joint of joints) {
    const share = Math.min(1, Math.max(0, (1.2 * there - 0.1) * stages.length - stages.indexOf(joint.unit)));
    joint.value = joint.opened * share * share * (3 - 2 * share);
  }
}

function redraw() {
  if (scheduled) return;
  scheduled = true;
  requestAnimationFrame(() => {
    scheduled = false;
    if (playing) advance((performance.now() - started) / 1000);
    draw();
    if (playing && inSight) redraw();
  });
}

function play(on) {
  [playing, started] = [on, performance.now()];
  playButton.textContent = on ? "Pause" : "Play";
  redraw();
}

for (const slider of document.querySelectorAll("#joints input")) {
  const joint = Object.assign(parts[slider.dataset.part], { slider });
  slider.addEventListener("input", () => {
    joint.value = slider.valueAsNumber;
    play(false);
  });
}
canvas.addEventListener("pointerdown", (event) => canvas.setPointerCapture(event.pointerId));
canvas.addEventListener("pointermove", (event) => {
  if (!canvas.hasPointerCapture(event.pointerId)) return;
  view.yaw += event.movementX / 2;
  view.pitch = Math.min(90, Math.max(-90, view.pitch + event.movementY / 2));
  redraw();
});
new IntersectionObserver((entries) => {
  inSight = entries.at(-1).isIntersecting;
  redraw();
}).observe(canvas);
playButton.addEventListener("click", () => play(!playing));
playButton.disabled = !joints.length;
play(joints.length > 0 && !matchMedia("(prefers-reduced-motion)").matches);
