// The live view. It has at most one request on its way, and then asks for the newest state, so a
// slow kernel gives fewer frames and no queue.

// A simulation that is slower than the clock plays in slow motion, and does not fall ever further behind.
const LONGEST_STEP_SECONDS = 0.25;
const LATE_MILLISECONDS = 1500;
// Drawn this fine and scaled down by the page, outlines are smooth.
const SAMPLES_PER_PIXEL = 2;

class View {
  // Several views of one widget all hear each reply.
  name = Math.random().toString(36);
  turns = new Map();
  activations = new Map();
  playing = false;
  byBlock = false;
  problem = "";
  drawingProblem = "";

  constructor(model, host) {
    const scene = model.get("_scene");
    Object.assign(this, { model, scene, seconds: scene.span[0], driven: scene.activations });
    this.surfels = {
      hard: arrayOf(Uint32Array, scene.hard),
      soft: arrayOf(Uint32Array, scene.soft),
      placements: arrayOf(Float32Array, scene.placements),
      block_colors: arrayOf(Uint8Array, scene.blockColors),
    };
    const [width, height] = scene.size;
    const samples = scene.gaussian ? devicePixelRatio : Math.max(devicePixelRatio, SAMPLES_PER_PIXEL);
    this.canvas = element("canvas", { width: width * samples, height: height * samples, tabIndex: 0 });
    this.canvas.setAttribute("aria-label", "3D view. Drag to orbit, shift-drag to pan, scroll to zoom.");
    this.orbit = new Orbit(scene.camera, this.canvas, () => this.redraw());
    this.panel = new Panel(scene, this);
    this.root = element("div", { className: "structsurfel-view" }, this.canvas, ...this.panel.parts);
    this.root.style.width = `${width}px`;
    this.root.dataset.lmSuppressShortcuts = true; // JupyterLab would take the arrow keys.
    host.append(this.root);

    this.gl = this.canvas.getContext("webgl2", { antialias: false, depth: false, preserveDrawingBuffer: true });
    // A page has only so many contexts, and takes the oldest away.
    this.canvas.addEventListener("webglcontextlost", (event) => {
      event.preventDefault();
      this.painter = null;
      this.redraw();
    });
    this.canvas.addEventListener("webglcontextrestored", () => this.redraw());
    this.hear = (reply, buffers) => reply.asker === this.name && this.receive(reply, buffers);
    model.on("msg:custom", this.hear);
    this.draw();
  }

  close() {
    this.isClosed = true;
    clearTimeout(this.lateness);
    this.model.off("msg:custom", this.hear);
    this.gl?.getExtension("WEBGL_lose_context")?.loseContext();
    this.root.remove();
  }

  setPlaying(playing) {
    this.playing = playing;
    this.lastTick = performance.now();
    if (playing) this.ask();
    this.panel.show();
  }

  seek(seconds) {
    Object.assign(this, { seconds, playing: false });
    this.ask();
  }

  setTurn(joint, axis, degrees) {
    if (!this.turns.has(joint)) this.turns.set(joint, [0, 0, 0]);
    this.turns.get(joint)[axis] = degrees;
    this.ask();
  }

  setActivation(pull, activation) {
    this.activations.set(pull, activation);
    this.ask();
  }

  setByBlock(byBlock) {
    this.byBlock = byBlock;
    this.redraw();
  }

  reset() {
    // A reply may have been lost with the connection.
    if (this.isLate) this.isWaiting = false;
    if (this.isLate || this.turns.size || this.activations.size) {
      this.isLate = false;
      this.turns.clear();
      this.activations.clear();
      this.ask();
    }
    this.orbit.reset();
    this.redraw();
  }

  ask() {
    this.isStale = this.isWaiting;
    if (!this.isWaiting) {
      this.isWaiting = true;
      const { name: asker, seconds } = this;
      this.lateness = setTimeout(() => {
        this.isLate = true;
        this.panel.show();
      }, LATE_MILLISECONDS);
      try {
        this.model.send({ asker, seconds, turns: [...this.turns], activations: [...this.activations] });
      } catch {
        this.receive({ error: "The kernel that made this view has stopped; run the cell again." });
      }
    }
    this.panel.show();
  }

  receive(reply, buffers) {
    clearTimeout(this.lateness);
    this.isWaiting = this.isLate = false;
    this.problem = reply.error ?? "";
    if (this.problem) {
      this.playing = false;
    } else {
      this.surfels.placements = arrayOf(Float32Array, buffers[0]);
      this.surfels.soft = arrayOf(Uint32Array, buffers[1]);
      this.driven = reply.activations;
    }
    this.redraw();
  }

  // The next request goes from here, so a hidden tab asks for nothing.
  redraw() {
    this.drawing ??= requestAnimationFrame(() => {
      this.drawing = null;
      if (this.isClosed) return;
      if (!this.isWaiting && this.playing) this.advance();
      if (!this.isWaiting && (this.playing || this.isStale)) this.ask();
      this.draw();
    });
  }

  advance() {
    const [start, end] = this.scene.span;
    const now = performance.now();
    const step = Math.min((now - this.lastTick) / 1000, LONGEST_STEP_SECONDS);
    this.seconds = start + ((this.seconds - start + step) % (end - start));
    this.lastTick = now;
  }

  draw() {
    try {
      if (!this.gl) throw new Error("This browser has no WebGL2; use ss.render.");
      if (this.gl.isContextLost()) throw new Error("The browser took this view's WebGL away; run the cell again.");
      this.painter ??= new Painter(this.gl, this.scene);
      this.painter.draw(this.surfels, this.orbit, this.byBlock);
      this.drawingProblem = "";
    } catch (error) {
      this.drawingProblem = error.message;
      this.playing = false;
    }
    this.panel.show();
  }
}

export default {
  render({ model, el }) {
    const view = new View(model, el);
    return () => view.close();
  },
};
