// Gaussians, sorted here and blended on the device.

const DEPTH_BINS = 1 << 16;

class GaussianPasses {
  constructor(gl) {
    Object.assign(this, { gl, program: new Program(gl, "gaussian"), order: new Table(gl, "pairs") });
  }

  // Blends over the picture of the discs, if there are `visibleDiscs`.
  draw(spans, placements, values, visibleDiscs) {
    const { gl } = this;
    const sorted = backToFront(depthsOf(spans, placements, values.to_view.slice(8)));
    const order = this.order.hold(entriesOf(spans, sorted));
    // A sampler needs a texture of its type even where it is not read.
    const discs = { has_discs: Boolean(visibleDiscs), visible_discs: visibleDiscs ?? order };
    gl.enable(gl.BLEND);
    gl.blendFunc(gl.ONE, gl.ONE_MINUS_SRC_ALPHA);
    this.program.draw(0, sorted.length, { ...values, ...discs, order });
    gl.disable(gl.BLEND);
  }
}

// As `order` in gaussian.glsl. `sorted` numbers the Gaussians through all the spans.
function entriesOf(spans, sorted) {
  const ranks = new Uint32Array(sorted.length);
  for (let rank = 0; rank < sorted.length; rank++) ranks[sorted[rank]] = rank;
  const entries = new Uint32Array(2 * sorted.length);
  let index = 0;
  for (const { first, count, firstPlacement, antialiased } of spans) {
    for (let record = first; record < first + count; record++) {
      const at = 2 * ranks[index++];
      entries[at] = record;
      entries[at + 1] = 2 * firstPlacement + antialiased;
    }
  }
  return entries;
}

function depthsOf(spans, placements, [x, y, z, shift]) {
  // For each placement, the plane that gives a point's depth.
  const planes = new Float64Array(placements.length / 3).map((_, index) => {
    const at = 12 * (index >> 2) + (index & 3);
    return x * placements[at] + y * placements[at + 4] + z * placements[at + 8] + (index % 4 === 3) * shift;
  });
  const depths = new Float32Array(countOf(spans));
  let index = 0;
  for (const { words, firstPlacement } of spans) {
    const floats = new Float32Array(words.buffer, words.byteOffset, words.length);
    for (let at = 0; at < words.length; at += RECORD_WORDS) {
      const plane = 4 * (firstPlacement + words[at + RECORD_WORDS - 1]);
      const along = planes[plane] * floats[at] + planes[plane + 1] * floats[at + 1];
      depths[index++] = Math.max(along + planes[plane + 2] * floats[at + 2] + planes[plane + 3], 0);
    }
  }
  return depths;
}

// A radix sort on all the bits of the depths, so that a far floater costs the rest no precision.
function backToFront(depths) {
  const keys = new Uint32Array(depths.buffer);
  let order = new Uint32Array(keys.length).map((_, index) => index);
  for (const shift of [0, 16]) {
    const binOf = (index) => (~keys[index] >>> shift) & (DEPTH_BINS - 1);
    const starts = new Uint32Array(DEPTH_BINS + 1);
    for (let index = 0; index < keys.length; index++) starts[binOf(index) + 1]++;
    for (let bin = 1; bin < DEPTH_BINS; bin++) starts[bin] += starts[bin - 1];
    const sorted = new Uint32Array(keys.length);
    for (let at = 0; at < keys.length; at++) sorted[starts[binOf(order[at])]++] = order[at];
    order = sorted;
  }
  return order;
}
