// The controls under the picture. Names only ever become text nodes and attribute values.

const LISTED_BLOCKS = 100;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function slider(label, min, max, step, moved) {
  const input = element("input", { type: "range", min, max, step, value: 0, title: label });
  input.setAttribute("aria-label", label);
  input.oninput = () => moved(input.valueAsNumber);
  return input;
}

function sliderRow(name, inputs) {
  return element("div", { className: "row" }, element("span", { title: name }, name), ...inputs);
}

// `view` has the state that the controls show and change.
class Panel {
  constructor(scene, view) {
    this.view = view;
    const [start, end] = scene.span;
    this.play = element("button", { className: "play", onclick: () => view.setPlaying(!view.playing) });
    this.time = slider("Time", start, end, "any", (seconds) => view.seek(seconds));
    this.clock = element("span", { className: "clock" });
    this.counts = element("span", { className: "counts" });
    this.problem = element("div", { className: "problem", role: "alert" });
    this.legend = legendOf(scene);
    const byBlock = element("input", { type: "checkbox", onchange: () => view.setByBlock(byBlock.checked) });
    const reset = element("button", { onclick: () => view.reset() }, "Reset");

    this.pulls = scene.pulls.map((name, pull) =>
      slider(name, 0, 1, 0.01, (activation) => view.setActivation(pull, activation)),
    );
    this.turns = scene.joints.map((name, joint) =>
      [..."xyz"].map((letter, axis) =>
        slider(`${name}, about ${letter}`, -120, 120, 1, (degrees) => view.setTurn(joint, axis, degrees)),
      ),
    );
    this.angles = scene.joints.map(() => element("output", {}));
    const heads = [..."xyz"].map((letter) => element("small", {}, `about ${letter}`));
    this.parts = [
      element("div", { className: "bar", hidden: end <= start }, this.play, this.time, this.clock),
      element("div", { className: "bar" }, element("label", {}, byBlock, "Colour by block"), this.counts, reset),
      this.problem,
      this.legend,
      element(
        "div",
        { className: "sliders" },
        ...this.pulls.map((input, pull) => sliderRow(scene.pulls[pull], [input])),
        ...(this.turns.length ? [sliderRow("", [...heads, element("output", {}, "degrees")])] : []),
        ...this.turns.map((inputs, joint) => sliderRow(scene.joints[joint], [...inputs, this.angles[joint]])),
      ),
    ];
  }

  show() {
    const { view } = this;
    const action = view.playing ? "Pause" : "Play";
    // A new text node under the pointer could swallow a click.
    if (this.play.textContent !== action) this.play.textContent = action;
    this.time.value = view.seconds;
    this.clock.textContent = `${view.seconds.toFixed(2)} s`;
    const count = `${countOf(view.surfels).toLocaleString("en")} surfels`;
    this.counts.textContent = view.isLate ? "Waiting for the kernel" : count;
    this.problem.textContent = view.drawingProblem || view.problem;
    this.legend.hidden = !view.byBlock;
    this.pulls.forEach((input, pull) => (input.value = view.activations.get(pull) ?? view.driven[pull]));
    this.turns.forEach((inputs, joint) => {
      const turn = view.turns.get(joint) ?? [0, 0, 0];
      inputs.forEach((input, axis) => (input.value = turn[axis]));
      // As skeleton.pose takes them. Writing the same text again would end a selection of it.
      const angles = `(${turn.join(", ")})`;
      if (this.angles[joint].value !== angles) this.angles[joint].value = angles;
    });
  }
}

function legendOf({ blocks, blockColors }) {
  const colors = arrayOf(Uint8Array, blockColors).subarray(2 * 4); // Past the new and the soft.
  const entries = blocks.slice(0, LISTED_BLOCKS).map((name, block) => {
    const swatch = element("i", {});
    swatch.style.background = `rgb(${colors.subarray(4 * block, 4 * block + 3).join()})`;
    return element("span", {}, swatch, name);
  });
  const more = blocks.length > LISTED_BLOCKS ? [`and ${blocks.length - LISTED_BLOCKS} more`] : [];
  return element("div", { className: "legend" }, ...entries, ...more);
}
