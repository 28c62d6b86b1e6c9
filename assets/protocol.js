/* The browser's half of components/server/protocol.py: actions out, changes in, one request at a time. */
(() => {
  const STORE = "whyboard-observations";
  const SILENT = "Whyboard is not answering. Is it still running? Trying again…";
  const EXPIRED = "Whyboard has been started again with a new link. Open that one; your uploads are kept.";
  const PREFIX = new URL("..", document.currentScript.src).pathname;
  const charts = () => window.whyboardCharts;
  const setProps = (id, props) => window.dash_clientside.set_props(id, props);
  const same = (a, b) => JSON.stringify(a ?? null) === JSON.stringify(b ?? null);
  const DECIMAL = new Intl.NumberFormat(navigator.language).format(1.5).includes(",") ? "," : ".";
  const visitor = crypto.getRandomValues(new Uint32Array(4)).join("-");

  let begin; // called once Dash has drawn the page's frame
  const begun = new Promise((resolve) => (begin = resolve));
  let started = false;
  let address = location.search;
  let workspace = "";
  let queue = []; // actions not yet sent
  let out = null; // the request that awaits its reply
  let serial = 0;
  let acted = 0;
  let patience = 6000;
  let shown = {}; // region -> signature
  let known = {}; // control -> props
  let dialog = { opened: false };
  let typing = null; // the control whose text must not be corrected under the visitor's fingers
  let read = {}; // for that control, its text and what the server made of it, such as 33.5 of 33,5
  let lastRecorded = null;
  let lastEnlarged = null;
  let askedWidth = 0;
  let answeredHeight = 0;

  /* Release 0.1.0 saved observations here. They are sent until the server has taken them in. */
  function readStore() {
    try {
      return JSON.parse(localStorage.getItem(STORE));
    } catch {
      return null;
    }
  }

  function room() {
    const style = getComputedStyle(document.documentElement);
    return document.body.clientWidth - parseFloat(style.getPropertyValue("--beside-cards"));
  }

  const presenting = () => document.documentElement.matches(".presenting");

  /* A slide's chart gets the height that its words leave, which only the browser knows. */
  function height() {
    const chart = presenting() && document.querySelector(".card .chart");
    if (!chart) return innerHeight;
    const below = parseFloat(getComputedStyle(chart.closest("main")).paddingBottom);
    const rest = chart.closest(".cards").getBoundingClientRect().bottom + scrollY - chart.getBoundingClientRect().height;
    return Math.floor((innerHeight - Math.round(rest + below)) / 10) * 10;
  }

  /* Whether the charts were laid out for another height than the slide has now. If so, it asks again. */
  function misfit() {
    if (!presenting() || height() === answeredHeight) return false;
    queueMicrotask(ask);
    return true;
  }

  /* The page and the presentation decide how much room the charts have. */
  function dress() {
    const view = new URLSearchParams(address);
    document.documentElement.classList.toggle("presenting", view.has("present"));
    document.documentElement.classList.toggle("learning", view.has("lesson") || view.get("page") === "learn");
  }

  function trouble(message) {
    document.getElementById("trouble").textContent = message;
  }

  function ask() {
    if (out) return;
    const asked = (out = { serial: ++serial, actions: queue, height: height() });
    begun.then(() => setTimeout(() => asked === out && retry(), patience));
    queue = [];
    askedWidth = room();
    const seen = { shown, drawn: charts().signatures(), width: askedWidth, height: out.height };
    const body = JSON.stringify({ visitor, address, actions: out.actions, store: readStore(), ...seen });
    // A request that fails is left to the timer.
    fetch(`${PREFIX}reply`, { method: "POST", headers: { "Content-Type": "application/json" }, body })
      .then((response) => response.json())
      .then((reply) => begun.then(() => asked === out && replied(reply)), () => {});
  }

  /* Actions apply to the address that was sent with them, and the server stores each id once. */
  function retry() {
    const asked = serial + 1;
    const say = (message) => out?.serial === asked && trouble(message);
    fetch(`${PREFIX}health`).then(
      ({ status, ok }) => say(status === 401 ? EXPIRED : ok ? "Whyboard is busy. Still trying…" : SILENT),
      () => say(SILENT),
    );
    patience = Math.min(patience * 1.5, 30000);
    queue = [...out.actions, ...queue];
    out = null;
    ask();
  }

  function act(name, value, delay = 0) {
    if (name !== typing) typing = null;
    if (queue.at(-1)?.name === name && name in known) queue.pop();
    queue.push({ id: ++acted, name, value: value ?? null });
    if (delay) setTimeout(() => queue.length && ask(), delay);
    else ask();
    charts().setOutdated(true);
  }

  /* A run of changes to one field, or all that happens in a dialog, is one step of history. */
  function record(actions) {
    const name = actions.at(-1).name;
    const run = /^((field|slider|option|learn):|threshold$)/.test(name) ? name : null;
    const inDialog = new URLSearchParams(location.search).has("dialog");
    if (address !== location.search) {
      history[inDialog || (run && run === lastRecorded) ? "replaceState" : "pushState"](null, "", address);
    }
    lastRecorded = run;
  }

  function applyControls(controls) {
    const before = known;
    known = controls;
    for (const [name, props] of Object.entries(controls)) {
      if (!(name in before)) continue;
      if (name === typing && !queue.length) read = { [name]: { text: before[name].value, value: props.value } };
      if (name === typing || queue.some((action) => action.name === name)) props.value = before[name].value;
      const changed = Object.entries(props).filter(([key, value]) => !same(value, before[name][key]));
      if (changed.length) setProps({ control: name }, Object.fromEntries(changed));
    }
  }

  /* Enlarging or shrinking rebuilds the cards, and the focus would be lost with the old one. */
  function refocus() {
    lastEnlarged = new URLSearchParams(address).get("enlarged") ?? lastEnlarged;
    if (document.activeElement !== document.body) return;
    document.querySelector(`[data-method="${lastEnlarged}"] .more`)?.focus({ preventScroll: true });
  }

  function replied(reply) {
    const { actions, serial: answered } = out;
    answeredHeight = out.height;
    out = null;
    trouble(reply.failure ?? "");
    if (!reply.failure) show(reply, actions);
    if (actions.some((action) => action.name === "enlarge")) setTimeout(refocus, 250);
    // By the next frame React has put the new words on the page.
    requestAnimationFrame(() => charts().setOutdated(queue.length > 0 || (serial !== answered && out?.actions.length > 0)));
    if (queue.length || reply.pending || room() !== askedWidth) ask();
  }

  function show(reply, actions) {
    window.whyboardUploads.limit(reply.uploads);
    if (reply.adopted) localStorage.removeItem(STORE);
    [address, workspace, shown] = [reply.address, reply.workspace, reply.shown];
    if (actions.length) record(actions);
    dress();
    charts().update(reply.cards);
    const saved = actions.some((action) => action.name === "save") && !reply.children.notices;
    if (saved) setProps("save-name", { value: "" });
    applyControls(reply.controls);
    for (const [id, children] of Object.entries(reply.children)) setProps(id, { children });
    if (!same(dialog, reply.dialog) && !queue.some((action) => action.name === "dialog")) {
      dialog = reply.dialog;
      setProps("dialog", dialog);
    }
  }

  function changed() {
    const numbers = [...document.querySelectorAll("[data-number]")].map((field) => rulesOf(field).name);
    for (const { prop_id: id, value } of window.dash_clientside.callback_context.triggered) {
      if (!id.startsWith("{")) continue;
      const name = JSON.parse(id.slice(0, id.lastIndexOf("."))).control;
      if (!numbers.includes(name)) edited(name, value, value);
    }
  }

  /* Dash would pass a typed number on only after it has drawn the field, while the server idles. */
  function typed({ target }) {
    if (!target.matches("[data-number]")) return;
    const { name, percent } = rulesOf(target);
    edited(name, target.value, { text: target.value, decimal: DECIMAL, percent });
  }

  function edited(name, value, sent) {
    if (!(name in known) || same(value, known[name].value)) return;
    known[name].value = value;
    const field = document.activeElement;
    typing = field.matches("input:is([type=text], [type=date], :not([type])):not([aria-haspopup])") ? name : null;
    // A field is empty for a moment while a new value is typed, which is no error yet.
    act(name, sent, value === "" ? 500 : 0);
  }

  const rulesOf = (field) => JSON.parse(field.dataset.number);

  /* The arrow keys step a number field, if it holds a number. */
  function nudge(field, direction) {
    const { name, step, ends } = rulesOf(field);
    const [low, high] = ends ?? [-Infinity, Infinity];
    const start = Number((read[name]?.text === field.value ? read[name].value : field.value) || field.placeholder);
    if (!Number.isFinite(start)) return;
    const value = Math.min(Math.max(Number((start + direction * step).toPrecision(15)), low), high);
    [typing, known[name].value] = [name, String(value)];
    setProps({ control: name }, { value: String(value) });
    act(name, value);
  }

  async function download(key, format) {
    let href;
    if (format === "csv") {
      const response = await finished(`${PREFIX}tables/${key}.csv${address}`);
      if (!response.ok) return trouble(`There is nothing to download. ${await response.text()}`);
      href = URL.createObjectURL(await response.blob());
    } else {
      href = await charts().image(key, format);
      if (!href) return trouble("There is no chart to download.");
    }
    save(href, `${key}.${format}`);
  }

  const save = (href, download) => Object.assign(document.createElement("a"), { href, download }).click();

  /* The server answers 202 for as long as a file's numbers are being worked out. */
  async function finished(url) {
    let response;
    do response = await fetch(url);
    while (response.status === 202);
    return response;
  }

  async function report(button, subject) {
    if (button.ariaDisabled === "true") return;
    const [ofModel, label] = [subject === "model", button.textContent];
    const asked = `${PREFIX}report.html${address}${ofModel ? `${address ? "&" : "?"}report=model` : ""}`;
    [button.ariaDisabled, button.textContent] = ["true", "Writing…"];
    try {
      const response = await finished(asked);
      if (response.ok) save(URL.createObjectURL(await response.blob()), ofModel ? "model-report.html" : "report.html");
      else trouble(`There is no report. ${await response.text()}`);
    } catch {
      trouble("There is no report: Whyboard is not answering.");
    } finally {
      [button.ariaDisabled, button.textContent] = ["false", label];
    }
  }

  /* Over plain HTTP to another machine there is no clipboard, and the selection has to do. */
  async function copy(button, id) {
    getSelection().selectAllChildren(document.getElementById(id));
    await navigator.clipboard?.writeText(document.getElementById(id).textContent);
    button.textContent = navigator.clipboard ? "Copied" : "Selected: press Ctrl-C";
  }

  function go(to) {
    history.pushState(null, "", to);
    scrollTo(0, 0);
    travelled();
  }

  /* After an upload to the open workspace, its observations stay, and its cards with their views and limits. */
  function uploaded(to) {
    const next = new URLSearchParams(to);
    const kept = [...new URLSearchParams(address)].filter(([name]) => /^(methods|table|observations|editing|edits|typed)$|\.(view|limits)$/.test(name));
    go(next.get("example") === workspace && kept.length ? `${to}&${new URLSearchParams(kept)}` : to);
  }

  function clicked(event) {
    const source = event.target.closest("[data-action]");
    if (!source) return;
    const { action, input, closes, confirm: question } = source.dataset;
    if (question && !confirm(question)) return;
    const value = input ? document.getElementById(input).value : JSON.parse(source.dataset.value ?? "null");
    if (closes) setProps(closes, { opened: false });
    if (action === "go" && (event.ctrlKey || event.metaKey || event.shiftKey)) return;
    if (action === "lesson" || action === "open") scrollTo(0, 0);
    if (action === "download") download(...value);
    else if (action === "go") event.preventDefault(), go(source.search);
    else if (action === "report") report(source, value);
    else if (action === "copy") copy(source, value);
    else if (action === "choose") window.whyboardUploads.choose();
    else if (action === "fold") source.setAttribute("aria-expanded", source.ariaExpanded !== "true");
    else choose(action, value);
  }

  /* A click may set what a field holds, which is then no longer being typed. */
  function choose(name, value) {
    typing = null;
    act(name, value);
  }

  function pressed(event) {
    if (event.key === "Enter" && event.target.matches("input")) document.querySelector(`[data-input="${CSS.escape(event.target.id)}"]`)?.click();
    const direction = { ArrowUp: 1, ArrowDown: -1 }[event.key];
    if (direction && event.target.matches("[data-number]")) return event.preventDefault(), nudge(event.target, direction);
    const menus = [...document.querySelectorAll(".menu")];
    const covered = dialog.opened || menus.some((menu) => menu.checkVisibility()) || event.target.ariaExpanded === "true";
    if (event.key === "Escape" && !covered && new URLSearchParams(address).has("enlarged")) act("enlarge", "");
    const step = { ArrowRight: 1, PageDown: 1, ArrowLeft: -1, PageUp: -1 }[event.key];
    if ((step || direction) && !covered && !event.altKey && presenting()) {
      event.preventDefault();
      scrollTo(0, 0);
      if (step) act("step", step);
      else act("step-view", -direction);
    }
  }

  function travelled() {
    [address, queue, out, typing, lastRecorded] = [location.search, [], null, null, null];
    dress();
    charts().setOutdated(true);
    ask();
  }

  function start(themes) {
    if (started) return;
    started = true;
    charts().start(themes, ({ name, value }) => choose(name, value), misfit);
    window.whyboardUploads.start(`${PREFIX}uploads`, () => workspace, uploaded);
    document.addEventListener("click", clicked);
    document.addEventListener("input", typed, true);
    document.addEventListener("keydown", pressed, true);
    addEventListener("popstate", travelled);
    let resizing;
    addEventListener("resize", () => {
      clearTimeout(resizing);
      if (room() !== askedWidth || presenting()) charts().setOutdated(true);
      resizing = setTimeout(ask, 120);
    });
    setTimeout(begin);
  }

  function toggled(opened) {
    if (opened || !dialog.opened) return;
    dialog = { opened };
    act("dialog", "");
  }

  window.dash_clientside = { ...window.dash_clientside, whyboard: { start, changed, dialog: toggled } };

  // The server works on the first answer while the browser starts Dash and plotly.
  dress();
  ask();
})();
