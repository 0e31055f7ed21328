// A camera that the pointer and the keys turn about its target, which starts at the origin.

const plus = (a, b, times = 1) => a.map((value, axis) => value + times * b[axis]);
const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
const unit = (a) => a.map((value) => value / Math.hypot(...a));
const cross = ([a, b, c], [x, y, z]) => [b * z - c * y, c * x - a * z, a * y - b * x];
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

const RADIANS_PER_PIXEL = 0.008;
const STEEPEST = Math.PI / 2 - 1e-3;
const ZOOM_RANGE = 200;
const ARROWS = { ArrowLeft: [-20, 0], ArrowRight: [20, 0], ArrowUp: [0, -20], ArrowDown: [0, 20] };
const ZOOM_KEYS = { "+": 0.85, "=": 0.85, "-": 1 / 0.85 };

class Orbit {
  constructor(camera, canvas, changed) {
    Object.assign(this, { camera, canvas, changed });
    this.reset();
    this.listen();
  }

  reset() {
    const offset = this.camera.eye;
    this.target = [0, 0, 0];
    this.up = unit(this.camera.up);
    this.side = unit(cross(this.up, offset));
    this.distance = this.firstDistance = Math.hypot(...offset);
    this.yaw = 0;
    this.pitch = Math.asin(clamp(dot(unit(offset), this.up), -1, 1));
  }

  // The picture's right, its down, and ahead.
  axes() {
    const front = cross(this.side, this.up);
    const level = plus(plus([0, 0, 0], front, Math.cos(this.yaw)), this.side, Math.sin(this.yaw));
    const ahead = plus(plus([0, 0, 0], level, -Math.cos(this.pitch)), this.up, -Math.sin(this.pitch));
    const right = cross(this.up, level);
    return [right, cross(ahead, right), ahead];
  }

  // Three rows of four, from the scene's space to those axes.
  toView() {
    const axes = this.axes();
    const eye = plus(this.target, axes[2], -this.distance);
    return axes.flatMap((axis) => [...axis, -dot(axis, eye)]);
  }

  focalLength(width, height) {
    return Math.min(width, height) / 2 / Math.tan((this.camera.fov * Math.PI) / 360);
  }

  drag(across, down, pans) {
    if (pans) {
      const [right, below] = this.axes();
      const step = this.distance / this.focalLength(this.canvas.clientWidth, this.canvas.clientHeight);
      this.target = plus(plus(this.target, right, -across * step), below, -down * step);
    } else {
      this.yaw -= across * RADIANS_PER_PIXEL;
      this.pitch = clamp(this.pitch + down * RADIANS_PER_PIXEL, -STEEPEST, STEEPEST);
    }
    this.changed();
  }

  zoom(factor) {
    const first = this.firstDistance;
    this.distance = clamp(this.distance * factor, first / ZOOM_RANGE, first * ZOOM_RANGE);
    this.changed();
  }

  listen() {
    const canvas = this.canvas;
    let last = null;
    canvas.onpointerdown = (event) => {
      canvas.setPointerCapture(event.pointerId);
      canvas.focus({ preventScroll: true });
      last = event;
    };
    canvas.onlostpointercapture = () => (last = null);
    canvas.onpointermove = (event) => {
      if (last?.pointerId !== event.pointerId) return;
      const pans = event.shiftKey || event.buttons > 1;
      this.drag(event.clientX - last.clientX, event.clientY - last.clientY, pans);
      last = event;
    };
    canvas.oncontextmenu = (event) => keep(event);
    canvas.onwheel = (event) => {
      // Until the view is clicked, the wheel scrolls the notebook past it.
      if (!canvas.matches(":focus")) return;
      keep(event);
      this.zoom(Math.exp(clamp(event.deltaY * (event.deltaMode ? 30 : 1), -200, 200) / 800));
    };
    canvas.onkeydown = (event) => {
      if (event.ctrlKey || event.metaKey) return;
      if (event.key in ARROWS) this.drag(...ARROWS[event.key], event.shiftKey);
      else if (event.key in ZOOM_KEYS) this.zoom(ZOOM_KEYS[event.key]);
      else return;
      keep(event);
    };
  }
}

// Keeps an event from the browser and from the notebook.
function keep(event) {
  event.preventDefault();
  event.stopPropagation();
}
