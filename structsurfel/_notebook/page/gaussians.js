// Gaussians, sorted here and blended on the device.

const DEPTH_BINS = 1 << 16;

class GaussianPasses {
  constructor(gl, antialiased) {
    Object.assign(this, { gl, antialiased, program: new Program(gl, "gaussian"), order: new Table(gl, "indices") });
  }

  draw(surfels, values) {
    const { gl, antialiased } = this;
    const order = this.order.hold(backToFront(depthsOf(surfels, values.to_view.slice(8))));
    gl.enable(gl.BLEND);
    gl.blendFunc(gl.ONE, gl.ONE_MINUS_SRC_ALPHA);
    gl.clear(gl.COLOR_BUFFER_BIT);
    this.program.draw(countOf(surfels), { ...values, order, antialiased });
  }
}

function depthsOf(surfels, [x, y, z, shift]) {
  const { placements } = surfels;
  // For each placement, the plane that gives a point's depth.
  const planes = new Float64Array(placements.length / 3).map((_, index) => {
    const at = 12 * (index >> 2) + (index & 3);
    return x * placements[at] + y * placements[at + 4] + z * placements[at + 8] + (index % 4 === 3) * shift;
  });
  const depths = new Float32Array(countOf(surfels));
  let index = 0;
  for (const words of [surfels.hard, surfels.soft]) {
    const floats = new Float32Array(words.buffer);
    for (let at = 0; at < words.length; at += RECORD_WORDS) {
      const plane = 4 * words[at + RECORD_WORDS - 1];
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
