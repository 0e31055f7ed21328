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

// The sliders of one subject.
class Sliders {
  constructor({ joints, pulls }, subject, view) {
    this.settings = view.settings[subject];
    this.pulls = pulls.map((name, pull) =>
      slider(name, 0, 1, 0.01, (activation) => view.setActivation(subject, pull, activation)),
    );
    this.turns = joints.map((name, joint) =>
      [..."xyz"].map((letter, axis) =>
        slider(`${name}, about ${letter}`, -120, 120, 1, (degrees) => view.setTurn(subject, joint, axis, degrees)),
      ),
    );
    this.angles = joints.map(() => element("output", {}));
    const heads = [..."xyz"].map((letter) => element("small", {}, `about ${letter}`));
    this.rows = [
      ...this.pulls.map((input, pull) => sliderRow(pulls[pull], [input])),
      ...(this.turns.length ? [sliderRow("", [...heads, element("output", {}, "degrees")])] : []),
      ...this.turns.map((inputs, joint) => sliderRow(joints[joint], [...inputs, this.angles[joint]])),
    ];
  }

  show() {
    const { turns, activations, driven } = this.settings;
    this.pulls.forEach((input, pull) => (input.value = activations.get(pull) ?? driven[pull]));
    this.turns.forEach((inputs, joint) => {
      const turn = turns.get(joint) ?? [0, 0, 0];
      inputs.forEach((input, axis) => (input.value = turn[axis]));
      // As skeleton.pose takes them. Writing the same text again would end a selection of it.
      const angles = `(${turn.join(", ")})`;
      if (this.angles[joint].value !== angles) this.angles[joint].value = angles;
    });
  }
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
    this.legend = legendOf(scene.rests);
    const byBlock = element("input", { type: "checkbox", onchange: () => view.setByBlock(byBlock.checked) });
    const coloring = element("label", { hidden: !this.legend.hasChildNodes() }, byBlock, "Colour by block");
    const reset = element("button", { onclick: () => view.reset() }, "Reset");

    const rows = element("div", { className: "sliders" });
    const choices = scene.subjects.flatMap(choiceOf);
    const menu = element("select", {}, ...choices);
    menu.onchange = () => {
      const subject = Number(menu.value);
      this.sliders = new Sliders(scene.subjects[subject], subject, view);
      rows.replaceChildren(...this.sliders.rows);
      this.sliders.show();
    };
    if (choices.length) menu.onchange();
    this.parts = [
      element("div", { className: "bar", hidden: end <= start }, this.play, this.time, this.clock),
      element("div", { className: "bar" }, coloring, this.counts, reset),
      this.problem,
      this.legend,
      element("div", { hidden: choices.length < 2 }, element("label", {}, "Sliders of", menu)),
      rows,
    ];
  }

  show() {
    const { view } = this;
    const action = view.playing ? "Pause" : "Play";
    // A new text node under the pointer could swallow a click.
    if (this.play.textContent !== action) this.play.textContent = action;
    this.time.value = view.seconds;
    this.clock.textContent = `${view.seconds.toFixed(2)} s`;
    const count = `${view.surfels.count.toLocaleString("en")} surfels`;
    this.counts.textContent = view.isLate ? "Waiting for the kernel" : count;
    this.problem.textContent = view.drawingProblem || view.problem;
    this.legend.hidden = !view.byBlock;
    this.sliders?.show();
  }
}

// A subject's line in the menu, if it has any sliders.
function choiceOf({ joints, pulls }, subject) {
  const counted = (names, noun) => (names.length ? [`${names.length} ${noun}${names.length > 1 ? "s" : ""}`] : []);
  const counts = [...counted(joints, "joint"), ...counted(pulls, "slider")];
  return counts.length ? [element("option", { value: subject }, `subject ${subject} (${counts.join(", ")})`)] : [];
}

function legendOf(rests) {
  const entries = [];
  let more = 0;
  for (const { blocks, blockColors } of rests) {
    const colors = arrayOf(Uint8Array, blockColors).subarray(2 * 4); // Past the new and the soft.
    const listed = blocks.slice(0, LISTED_BLOCKS - entries.length);
    more += blocks.length - listed.length;
    listed.forEach((name, block) => {
      const swatch = element("i", {});
      swatch.style.background = `rgb(${colors.subarray(4 * block, 4 * block + 3).join()})`;
      entries.push(element("span", {}, swatch, name));
    });
  }
  return element("div", { className: "legend" }, ...entries, ...(more ? [`and ${more} more`] : []));
}
