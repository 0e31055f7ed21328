// WebGL2 plumbing: programs, and arrays that lie in textures.

const ROW_TEXELS = 4096;
const RECORD_WORDS = 8;
// The internal format, the format, the type, and the numbers in a texel.
const FORMATS = {
  records: ["RGBA32UI", "RGBA_INTEGER", "UNSIGNED_INT", 4],
  pairs: ["RG32UI", "RG_INTEGER", "UNSIGNED_INT", 2],
  rows: ["RGBA32F", "RGBA", "FLOAT", 4],
  colors: ["RGBA8", "RGBA", "UNSIGNED_BYTE", 4],
};

// A message's bytes may start at any offset, which a typed array may not.
function arrayOf(Type, bytes) {
  if (!ArrayBuffer.isView(bytes)) return new Type(bytes);
  return new Type(bytes.buffer.slice(bytes.byteOffset, bytes.byteOffset + bytes.byteLength));
}

function newTexture(gl) {
  const texture = gl.createTexture();
  gl.bindTexture(gl.TEXTURE_2D, texture);
  gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, gl.NEAREST);
  gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MAG_FILTER, gl.NEAREST);
  return texture;
}

class Table {
  constructor(gl, format) {
    Object.assign(this, { gl, format: FORMATS[format], texture: newTexture(gl), rows: 0 });
  }

  // Does nothing for the array that it holds already.
  hold(array) {
    if (array === this.array) return this.texture;
    const { gl } = this;
    const [internal, format, type, width] = this.format.map((name) => gl[name] ?? name);
    const texels = array.length / width;
    const full = Math.floor(texels / ROW_TEXELS);
    gl.bindTexture(gl.TEXTURE_2D, this.texture);
    if (full >= this.rows) {
      const most = gl.getParameter(gl.MAX_TEXTURE_SIZE);
      if (Math.max(full + 1, ROW_TEXELS) > most) throw new Error("The scene is too large for this browser.");
      this.rows = Math.min(Math.ceil(1.25 * (full + 1)), most);
      gl.texImage2D(gl.TEXTURE_2D, 0, internal, ROW_TEXELS, this.rows, 0, format, type, null);
    }
    gl.texSubImage2D(gl.TEXTURE_2D, 0, 0, 0, ROW_TEXELS, full, format, type, array);
    const rest = array.subarray(full * ROW_TEXELS * width);
    gl.texSubImage2D(gl.TEXTURE_2D, 0, 0, full, texels % ROW_TEXELS, 1, format, type, rest);
    this.array = array;
    return this.texture;
  }
}

class Program {
  constructor(gl, name, defines = "") {
    this.gl = gl;
    this.program = gl.createProgram();
    const head = `#version 300 es
      precision highp float; precision highp int;
      precision highp sampler2D; precision highp usampler2D;
      #define ROW_TEXELS ${ROW_TEXELS}\n${defines}\n${SHARED_GLSL}`;
    const logs = [
      [gl.VERTEX_SHADER, `#define VERTEX\n#define VARYING out\n${SHADERS.surfels}`],
      [gl.FRAGMENT_SHADER, "#define VARYING in"],
    ].map(([kind, prelude]) => {
      const shader = gl.createShader(kind);
      gl.shaderSource(shader, [head, prelude, SHADERS[name]].join("\n"));
      gl.compileShader(shader);
      gl.attachShader(this.program, shader);
      return gl.getShaderInfoLog(shader);
    });
    gl.linkProgram(this.program);
    if (!gl.getProgramParameter(this.program, gl.LINK_STATUS)) {
      throw new Error(`The shader "${name}" failed: ${logs.join("")}${gl.getProgramInfoLog(this.program)}`);
    }
    const count = gl.getProgramParameter(this.program, gl.ACTIVE_UNIFORMS);
    this.uniforms = Array.from({ length: count }, (_, index) => {
      const { name, type } = gl.getActiveUniform(this.program, index);
      return { name, type, place: gl.getUniformLocation(this.program, name) };
    });
  }

  draw(first, triangles, values) {
    const { gl } = this;
    gl.useProgram(this.program);
    let textures = 0;
    for (const { name, type, place } of this.uniforms) {
      const value = values[name];
      if (type === gl.FLOAT) gl.uniform1f(place, value);
      else if (type === gl.FLOAT_VEC3) gl.uniform3fv(place, value);
      else if (type === gl.FLOAT_MAT4x3) gl.uniformMatrix4x3fv(place, true, value);
      else if (type === gl.INT || type === gl.BOOL) gl.uniform1i(place, value);
      else {
        gl.activeTexture(gl.TEXTURE0 + textures);
        gl.bindTexture(gl.TEXTURE_2D, value);
        gl.uniform1i(place, textures++);
      }
    }
    gl.drawArrays(gl.TRIANGLES, 3 * first, 3 * triangles);
  }
}
