"""A page in headless Chromium that stands in for a notebook, with this process as its kernel."""

import base64
import io
import json

import numpy as np
from PIL import Image

# What anywidget gives a module, with messages that wait until the test passes them on.
HOST = """async ([source, css, state]) => {
  // At an odd offset, as a kernel's may be.
  const decoded = (text) => Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
  const bytes = (text) => new DataView(decoded("AAAA" + text).buffer, 3);
  const scene = JSON.parse(state, (key, own) => (own?.base64 == null ? own : bytes(own.base64)));
  const hearers = new Set();
  window.requests = [];
  window.deliver = (reply, buffers) => hearers.forEach((hear) => hear(reply, buffers.map(bytes)));
  const model = {
    get: () => scene,
    on: (event, hear) => hearers.add(hear),
    off: (event, hear) => hearers.delete(hear),
    send: (request) => requests.push(JSON.stringify(request)),
  };
  const module = await import(URL.createObjectURL(new Blob([source], { type: "text/javascript" })));
  document.head.append(Object.assign(document.createElement("style"), { textContent: css }));
  window.closeView?.();
  window.closeView = module.default.render({ model, el: document.body });
}"""
NEXT_PICTURE = "new Promise((done) => requestAnimationFrame(() => done()))"


def encoded(data):
    return base64.b64encode(data).decode()


class Cell:
    def __init__(self, page, view):
        self.page, self.view, self.replies = page, view, []
        view.send = lambda reply, buffers=(): self.replies.append((reply, buffers))
        state = json.dumps(view._scene, default=lambda data: {"base64": encoded(data)})
        page.evaluate(HOST, [str(view._esm), str(view._css), state])

    def answer(self):
        """Lets the kernel reply to the requests that wait, and returns them."""
        self.page.evaluate(NEXT_PICTURE)
        requests = [json.loads(text) for text in self.page.evaluate("requests.splice(0)")]
        for request in requests:
            self.view._handle_custom_msg(request, [])
            reply, buffers = self.replies[-1]
            self.page.evaluate("(all) => deliver(...all)", [reply, list(map(encoded, buffers))])
        return requests

    def slide(self, label, value):
        self.page.get_by_label(label, exact=True).evaluate(
            "(input, value) => { input.value = value; input.dispatchEvent(new Event('input')); }",
            value,
        )

    def pixels(self, size):
        url = self.page.evaluate(
            f"{NEXT_PICTURE}.then(() => document.querySelector('canvas').toDataURL())"
        )
        image = Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2])))
        return np.array(image.resize(size, Image.Resampling.BOX))
