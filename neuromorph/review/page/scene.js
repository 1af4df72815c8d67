// Draws a scene with Plotly, and tells where on it the user clicked.
const CLICK_SLACK = 4; // Pixels that the pointer may move, for a press still to be a click.
const LIGHT = { ambient: 0.55, diffuse: 0.6, specular: 0.05, facenormalsepsilon: 0, vertexnormalsepsilon: 0 };

function columns(text, Type) {
  const letters = atob(text), bytes = new Uint8Array(letters.length);
  for (let i = 0; i < letters.length; i++) bytes[i] = letters.charCodeAt(i);
  const values = new Type(bytes.buffer), rows = values.length / 3;
  return [0, 1, 2].map((column) => values.subarray(column * rows, (column + 1) * rows));
}

function surfaceTrace({ name, colour, opacity, role, shown, vertices, faces }, mode) {
  const [x, y, z] = columns(vertices, Float32Array), [i, j, k] = columns(faces, Uint32Array);
  // What is not to be clicked on would still be in the click's way.
  const visible = mode === "base" ? role === "item" : mode === "mark" ? role !== "drawn" : shown || "legendonly";
  return {
    type: "mesh3d", name, x, y, z, i, j, k, visible, meta: role, color: colour, showlegend: true,
    opacity: mode ? 1 : opacity, hoverinfo: "none", lighting: LIGHT, lightposition: { x: -3e4, y: 4e4, z: 1e5 },
  };
}

function lineTrace({ name, colour, vertices }) {
  const [x, y, z] = columns(vertices, Float32Array);
  return { type: "scatter3d", mode: "lines", name, x, y, z, hoverinfo: "skip", line: { color: colour, width: 4 } };
}

function scaleBar(reach) {
  const length = 10 ** Math.floor(Math.log10(reach)), left = -0.9 * reach, low = -0.7 * reach;
  return {
    type: "scatter3d", mode: "lines+text", x: [left, left + length / 2, left + length], y: [low, low, low], z: [0, 0, 0],
    text: ["", `${length} µm`, ""], textposition: "top center", hoverinfo: "skip", showlegend: false,
    line: { color: "#000", width: 5 },
  };
}

function label({ name, colour, at: [x, y, z] }, number) {
  return { x, y, z, text: name, ax: number % 2 ? 70 : -70, ay: 0, arrowhead: 6, arrowcolor: colour, bgcolor: "#fff", font: { color: colour, size: 14 } };
}

export class Viewer {
  // onClick is given the point in µm, and the role of the surface that it is on.
  constructor(element, onClick) {
    this.element = element;
    let pressed;
    element.addEventListener("pointerdown", (event) => { pressed = event; }, true);
    element.addEventListener("pointerup", (event) => {
      const isClick = pressed && Math.hypot(event.x - pressed.x, event.y - pressed.y) < CLICK_SLACK;
      if (isClick && event.button === 0 && event.target.matches("canvas") && this.under) {
        onClick(this.inMicrometres(this.under), this.under.data.meta);
      }
    }, true);
  }

  // The camera stays where it is for as long as the name does.
  async show(scene, name, mode) {
    this.scene = scene;
    this.under = null;
    this.element.style.visibility = scene ? "visible" : "hidden";
    if (!scene) return;
    const { reach } = scene, axis = { visible: false, showspikes: false, range: [-1.5 * reach, 1.5 * reach] };
    const traces = [...scene.surfaces.map((s) => surfaceTrace(s, mode)), ...scene.lines.map(lineTrace), scaleBar(reach)];
    // Plotly's own memory of the camera misses the wheel.
    const kept = name === this.name && this.element._fullLayout?.scene?._scene?.getCamera();
    this.name = name;
    const layout = {
      margin: { l: 0, r: 0, t: 0, b: 0 }, uirevision: name, legend: { x: 1, y: 0, xanchor: "right", itemdoubleclick: false },
      scene: {
        xaxis: { ...axis }, yaxis: { ...axis }, zaxis: { ...axis }, aspectmode: "cube", dragmode: "orbit",
        camera: kept || { eye: { x: 0, y: 0, z: 1 }, up: { x: 0, y: 1, z: 0 }, center: { x: 0, y: 0, z: 0 } },
        annotations: scene.points.map(label),
      },
    };
    await Plotly.react(this.element, traces, layout, { displayModeBar: false, responsive: true });
    if (!this.isListening) {
      this.element.on("plotly_hover", ({ points }) => { this.under = points[0]; });
      this.element.on("plotly_unhover", () => { this.under = null; });
      this.isListening = true;
    }
  }

  inMicrometres({ x, y, z }) {
    const { centre, axes: [right, up, towards] } = this.scene;
    return centre.map((value, i) => Number((value + x * right[i] + y * up[i] + z * towards[i]).toFixed(4)));
  }
}
