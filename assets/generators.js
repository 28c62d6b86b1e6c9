/* Dash loads its Markdown component with a compiled generator, which needs this to step through it. */
window.regeneratorRuntime = {
  mark: (generator) => generator,
  wrap(body) {
    let done = false;
    const place = { next: 0, stop: () => void (done = true) };
    return { next: () => ({ value: body(place), done }) };
  },
};
