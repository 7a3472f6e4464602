// Notebook 7 takes the arrow keys for its own shortcuts, unless this attribute is set.
// Every lab runs this script, and one listener serves them all.
window.freeLabKeys ??= (event) => {
  const control = event.target.closest?.(".lab-controls :focus");
  control?.toggleAttribute("data-lm-suppress-shortcuts", event.key.startsWith("Arrow"));
};
window.addEventListener("keydown", window.freeLabKeys, true);
