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
  // The subjects whose pose has yet to be asked for, and those whose pose has yet to come.
  stale = new Set();
  awaited = new Set();
  playing = false;
  byBlock = false;
  problem = "";
  drawingProblem = "";

  constructor(model, host) {
    const scene = model.get("_scene");
    Object.assign(this, { model, scene, seconds: scene.span[0], surfels: new Surfels(scene) });
    // For each subject, what its sliders are set to, and what its driver asks of its pulls.
    this.settings = scene.subjects.map(({ driven }) => ({ turns: new Map(), activations: new Map(), driven }));
    this.players = scene.subjects.flatMap(({ plays }, subject) => (plays ? [subject] : []));
    const [width, height] = scene.size;
    const samples = Math.max(devicePixelRatio, this.surfels.discs.length ? SAMPLES_PER_PIXEL : 0);
    this.samples = samples / devicePixelRatio;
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
    if (playing) this.ask(this.players);
    this.panel.show();
  }

  seek(seconds) {
    Object.assign(this, { seconds, playing: false });
    this.ask(this.players);
  }

  setTurn(subject, joint, axis, degrees) {
    const { turns } = this.settings[subject];
    if (!turns.has(joint)) turns.set(joint, [0, 0, 0]);
    turns.get(joint)[axis] = degrees;
    this.ask([subject]);
  }

  setActivation(subject, pull, activation) {
    this.settings[subject].activations.set(pull, activation);
    this.ask([subject]);
  }

  setByBlock(byBlock) {
    this.byBlock = byBlock;
    this.redraw();
  }

  reset() {
    // A reply may have been lost with the connection.
    if (this.isLate) this.isWaiting = false;
    const changed = this.settings.flatMap(({ turns, activations }, subject) => {
      const isSet = turns.size || activations.size;
      turns.clear();
      activations.clear();
      return isSet ? [subject] : [];
    });
    if (this.isLate || changed.length) {
      this.isLate = false;
      this.ask(changed);
    }
    this.orbit.reset();
    this.redraw();
  }

  // For new poses of these subjects, and of any that an error or a lost reply has left behind.
  ask(changed) {
    for (const subject of changed) this.stale.add(subject);
    if (!this.isWaiting) {
      this.isWaiting = true;
      for (const subject of this.stale) this.awaited.add(subject);
      this.stale.clear();
      const subjects = [...this.awaited].map((subject) => {
        const { turns, activations } = this.settings[subject];
        return [subject, [...turns], [...activations]];
      });
      const { name: asker, seconds } = this;
      this.lateness = setTimeout(() => {
        this.isLate = true;
        this.panel.show();
      }, LATE_MILLISECONDS);
      try {
        this.model.send({ asker, seconds, subjects });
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
      this.awaited.clear();
      this.surfels.pose(reply.subjects.map(([subject], at) => [subject, buffers[2 * at], buffers[2 * at + 1]]));
      for (const [subject, driven] of reply.subjects) this.settings[subject].driven = driven;
    }
    this.redraw();
  }

  // The next request goes from here, so a hidden tab asks for nothing.
  redraw() {
    this.drawing ??= requestAnimationFrame(() => {
      this.drawing = null;
      if (this.isClosed) return;
      if (!this.isWaiting && this.playing) this.advance();
      if (!this.isWaiting && (this.playing || this.stale.size)) this.ask(this.playing ? this.players : []);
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
      this.painter ??= new Painter(this.gl, this.samples);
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
