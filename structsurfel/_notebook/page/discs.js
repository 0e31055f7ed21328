// The three passes that make discs into one lit surface.

class DiscPasses {
  constructor(gl) {
    if (!gl.getExtension("EXT_color_buffer_float") && !gl.getExtension("EXT_color_buffer_half_float")) {
      throw new Error("This browser's WebGL2 cannot draw to float textures; use ss.render.");
    }
    this.gl = gl;
    this.find = new Program(gl, "disc", "#define VISIBILITY");
    this.sum = new Program(gl, "disc");
    this.shade = new Program(gl, "shade");
    this.targets = { visible_discs: newTexture(gl), albedo_sums: newTexture(gl), normal_sums: newTexture(gl) };
    this.depths = gl.createRenderbuffer();
    this.nearest = gl.createFramebuffer();
    this.sums = gl.createFramebuffer();
  }

  resize(width, height) {
    if (width === this.width && height === this.height) return;
    Object.assign(this, { width, height });
    const { gl, targets } = this;
    gl.bindRenderbuffer(gl.RENDERBUFFER, this.depths);
    gl.renderbufferStorage(gl.RENDERBUFFER, gl.DEPTH_COMPONENT24, width, height);
    const attach = (framebuffer, textures, internal, format, type) => {
      gl.bindFramebuffer(gl.FRAMEBUFFER, framebuffer);
      gl.framebufferRenderbuffer(gl.FRAMEBUFFER, gl.DEPTH_ATTACHMENT, gl.RENDERBUFFER, this.depths);
      const places = textures.map((texture, index) => {
        gl.bindTexture(gl.TEXTURE_2D, texture);
        gl.texImage2D(gl.TEXTURE_2D, 0, internal, width, height, 0, format, type, null);
        gl.framebufferTexture2D(gl.FRAMEBUFFER, gl.COLOR_ATTACHMENT0 + index, gl.TEXTURE_2D, texture, 0);
        return gl.COLOR_ATTACHMENT0 + index;
      });
      gl.drawBuffers(places);
    };
    attach(this.nearest, [targets.visible_discs], gl.R32UI, gl.RED_INTEGER, gl.UNSIGNED_INT);
    attach(this.sums, [targets.albedo_sums, targets.normal_sums], gl.RGBA16F, gl.RGBA, gl.HALF_FLOAT);
  }

  draw(spans, values, width, height) {
    const { gl } = this;
    this.resize(width, height);
    values = { ...values, ...this.targets };
    const drawAll = (program) => {
      for (const { first, count, firstPlacement } of spans) {
        program.draw(first, count, { ...values, first_placement: firstPlacement });
      }
    };

    gl.bindFramebuffer(gl.FRAMEBUFFER, this.nearest);
    gl.enable(gl.DEPTH_TEST);
    gl.depthFunc(gl.LEQUAL);
    gl.depthMask(true);
    gl.clear(gl.DEPTH_BUFFER_BIT);
    gl.clearBufferuiv(gl.COLOR, 0, [0, 0, 0, 0]);
    drawAll(this.find);

    gl.bindFramebuffer(gl.FRAMEBUFFER, this.sums);
    gl.depthMask(false);
    gl.enable(gl.BLEND);
    gl.blendFunc(gl.ONE, gl.ONE);
    gl.clear(gl.COLOR_BUFFER_BIT);
    drawAll(this.sum);

    gl.bindFramebuffer(gl.FRAMEBUFFER, null);
    gl.disable(gl.DEPTH_TEST);
    gl.disable(gl.BLEND);
    this.shade.draw(0, 1, values);
  }
}
