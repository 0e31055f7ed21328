// The subjects' arrays, joined so that one draw call can reach them all, and what draws them.

const countOf = (spans) => spans.reduce((sum, { count }) => sum + count, 0);

// The parts as one array, and where each starts in it.
function joined(Type, parts) {
  const starts = [0];
  for (const part of parts) starts.push(starts.at(-1) + part.length);
  if (parts.length === 1) return [parts[0], starts];
  const whole = new Type(starts.at(-1));
  parts.forEach((part, index) => whole.set(part, starts[index]));
  return [whole, starts];
}

// A subject is drawn as two spans of records: the hard ones, which it shares with the others of its
// model, and its own soft ones. Both are moved by its own placements.
class Surfels {
  constructor({ rests, subjects }) {
    Object.assign(this, { rests, subjects, poses: [] });
    const colors = rests.map(({ blockColors }) => arrayOf(Uint8Array, blockColors));
    [this.block_colors] = joined(Uint8Array, subjects.map(({ rest }) => colors[rest]));
    [this.hard, this.hardStarts] = joined(Uint32Array, rests.map(({ hard }) => arrayOf(Uint32Array, hard)));
    this.pose(subjects.map(({ placements, soft }, subject) => [subject, placements, soft]));
  }

  pose(changes) {
    for (const [subject, placements, soft] of changes) {
      this.poses[subject] = { placements: arrayOf(Float32Array, placements), soft: arrayOf(Uint32Array, soft) };
    }
    const [placements, placementStarts] = joined(Float32Array, this.poses.map((pose) => pose.placements));
    const [soft, softStarts] = joined(Uint32Array, this.poses.map((pose) => pose.soft));
    Object.assign(this, { placements, soft, discs: [], gaussians: [] });
    this.subjects.forEach(({ rest }, subject) => {
      const { gaussian, antialiased } = this.rests[rest];
      const firstPlacement = placementStarts[subject] / 12;
      for (const [start, words] of [
        [this.hardStarts[rest], this.hard.subarray(this.hardStarts[rest], this.hardStarts[rest + 1])],
        [this.hard.length + softStarts[subject], this.poses[subject].soft],
      ]) {
        const [first, count] = [start / RECORD_WORDS, words.length / RECORD_WORDS];
        if (count) (gaussian ? this.gaussians : this.discs).push({ first, count, words, firstPlacement, antialiased });
      }
    });
  }

  get count() {
    return countOf(this.discs) + countOf(this.gaussians);
  }
}

// Draws `Surfels`, whose arrays each go to the device once.
class Painter {
  // The canvas has `samples` each way for a pixel of the screen.
  constructor(gl, samples) {
    Object.assign(this, { gl, samples });
    const formats = { hard: "records", soft: "records", placements: "rows", block_colors: "colors" };
    this.tables = Object.entries(formats).map(([name, format]) => [name, new Table(gl, format)]);
  }

  draw(surfels, orbit, byBlock) {
    const { gl } = this;
    const [width, height] = [gl.drawingBufferWidth, gl.drawingBufferHeight];
    const values = {
      ...Object.fromEntries(this.tables.map(([name, table]) => [name, table.hold(surfels[name])])),
      hard_count: surfels.hard.length / RECORD_WORDS,
      by_block: byBlock,
      to_view: orbit.toView(),
      lens: [width / 2, height / 2, orbit.focalLength(width, height)],
      nearest: orbit.distance / 100,
    };
    gl.viewport(0, 0, width, height);
    gl.clear(gl.COLOR_BUFFER_BIT);
    if (surfels.discs.length) {
      this.discs ??= new DiscPasses(gl);
      this.discs.draw(surfels.discs, values, width, height);
    }
    if (surfels.gaussians.length) {
      this.gaussians ??= new GaussianPasses(gl);
      // Their low-pass filter is as wide as the screen's pixels, however fine the canvas is.
      const lens = values.lens.map((length) => length / this.samples);
      const { gaussians, placements } = surfels;
      this.gaussians.draw(gaussians, placements, { ...values, lens }, this.discs?.targets.visible_discs);
    }
  }
}
