// The browser's half of slider_to_pixels.py.
window.bench = {
  nap: ms => new Promise(done => setTimeout(done, ms)),
  button: (root, text) => [...root.querySelectorAll("button")].find(b => b.textContent.includes(text)),

  async pause(root) {
    await this.nap(60);
    const button = this.button(root, "Pause");
    if (button) { button.click(); await this.nap(150); }
    await this.nap(30 + 17 * Math.random());  // stay out of step with the screen's refresh
  },

  // Moves one control to stops that it has not visited. Each time runs from the key press until
  // the new picture has loaded and the browser begins the frame that shows it.
  async moves(root, index, most) {
    const input = root.querySelectorAll(".noUi-handle, select")[index];
    const isMenu = input.tagName === "SELECT";
    const stops = isMenu ? input.length : Number(input.getAttribute("aria-valuemax")) + 1;
    const at = isMenu ? input.selectedIndex : Number(input.getAttribute("aria-valuenow"));
    const forward = at < stops / 2 - 0.5;
    const room = isMenu ? stops - 1 : forward ? stops - 1 - at : at;
    root.scrollIntoView({block: "center"});
    await this.nap(200);
    const times = [];
    for (let move = 0; move < Math.min(most, room); move++) {
      const loaded = new Promise(done => {
        root.addEventListener("load", () => done(true), {capture: true, once: true});
        setTimeout(done, 1500, false);
      });
      const start = performance.now();
      if (isMenu) {
        input.selectedIndex = (input.selectedIndex + 1) % stops;
        input.dispatchEvent(new Event("change", {bubbles: true}));
      } else {
        const key = forward ? "ArrowRight" : "ArrowLeft";
        input.dispatchEvent(new KeyboardEvent("keydown", {key, bubbles: true}));
      }
      const changed = await loaded;
      await new Promise(requestAnimationFrame);
      if (changed) times.push(performance.now() - start);
      await this.pause(root);
    }
    this.button(root, "Reset")?.click();
    await this.nap(60);
    await this.pause(root);
    return times;
  },

  // Presses Reset, and returns how many frames follow and the seconds until the last.
  async defaultRun(root) {
    const times = [];
    const watcher = new MutationObserver(() => times.push(performance.now()));
    watcher.observe(root.querySelector("img"), {attributeFilter: ["src"]});
    const start = performance.now();
    this.button(root, "Reset").click();
    while (performance.now() - (times.at(-1) ?? start) < 600) await this.nap(50);
    watcher.disconnect();
    return [times.length, (times.at(-1) - start) / 1000];
  },
};
