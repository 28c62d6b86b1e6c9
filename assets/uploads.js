/* Sends dropped or chosen files and folders to the server, one at a time, and shows how far each has come. */
window.whyboardUploads = (() => {
  const REFUSALS = {
    401: "Open the link that you were given again, and then upload it.",
    413: "It is larger than the server or its proxy takes. Use a smaller one.",
    507: "The server's disk is full. Nothing was changed.",
  };
  const MAX_FILES = 200;
  const SKIPPED = /^(\.|(__MACOSX|__pycache__|node_modules|site-packages|venv)$)/;
  const NOT_ADDED = " was not added. ";
  const element = (id) => document.getElementById(id);
  let route, currentKey, go, fading;
  let maxBytes = 1e9;
  let refusal = ""; // why this browser may upload nothing
  let turn = Promise.resolve();

  function say(text, failed = false) {
    const line = Object.assign(document.createElement("p"), { textContent: text });
    line.className = failed ? "problem" : "";
    element("upload-lines").append(line);
    element("upload").hidden = false;
    return line;
  }

  function send(file, options, line, count) {
    const bar = element("upload-progress");
    return new Promise((resolve) => {
      const request = new XMLHttpRequest();
      request.open("POST", `${route}?${new URLSearchParams(options)}`);
      request.setRequestHeader("X-Whyboard", "upload");
      request.upload.onprogress = (event) => (bar.value = event.loaded / event.total);
      request.upload.onload = () => {
        bar.removeAttribute("value");
        if (!options.more) line.textContent = `Checking ${count > 1 ? `${count} files` : file.name}…`;
      };
      request.onloadend = () => {
        const broken = "The upload broke off. Is Whyboard still running?";
        resolve(request.status === 200 ? JSON.parse(request.response) : { error: REFUSALS[request.status] ?? broken });
      };
      bar.value = 0;
      request.send(file);
    });
  }

  /* The server tells the files apart once the last of them has come. */
  async function upload(files) {
    const batch = crypto.getRandomValues(new Uint32Array(2)).join("-");
    const limit = maxBytes < 1e9 ? `${maxBytes / 1e6} MB` : `${maxBytes / 1e9} GB`;
    const reason = refusal || `The file is larger than ${limit}, which is the limit. Use a smaller one.`;
    const sendable = files.filter(({ file }) => !refusal && file.size <= maxBytes);
    // After a table that failed, its models must not join some other workspace. Tables alone may fit the open one.
    const isTable = ({ name }) => /\.(csv|tsv|xls[xm]?|parquet|pq|whyboard)$/i.test(name);
    const into = files.some(isTable) && !files.every(isTable) ? "" : currentKey();
    clearTimeout(fading);
    element("upload-lines").replaceChildren();
    if (files.length > MAX_FILES) return say(`That is more than ${MAX_FILES} files. Drop just the table, the model and what was saved with it.`, true);
    element("upload").dataset.busy = "true";
    for (const { name } of files.filter((named) => !sendable.includes(named))) say(`${name} was not added. ${reason}`, true);
    for (const named of sendable) {
      const line = say(`Uploading ${named.name}…`);
      const more = named === sendable.at(-1) ? "" : "1";
      const answer = await send(named.file, { name: named.name, into, batch, more }, line, sendable.length);
      line.remove();
      const error = answer.error && (answer.error.includes(NOT_ADDED) ? answer.error : `${named.name}${NOT_ADDED}${answer.error}`);
      for (const text of (error ?? answer.message ?? "").split("\n").filter(Boolean)) say(text, text.includes(NOT_ADDED));
      if (answer.address) go(answer.address);
    }
    finish();
  }

  /* A table that the server holds for the open workspace starts one of its own instead. */
  async function startFrom(offered, into) {
    clearTimeout(fading);
    element("upload-lines").replaceChildren();
    element("upload").dataset.busy = "true";
    const line = say("Starting a new workspace…");
    const answer = await send(null, { offered, into }, line, 1);
    line.remove();
    say(answer.error ?? answer.message, Boolean(answer.error));
    if (answer.address) go(answer.address);
    finish();
  }

  function finish() {
    element("upload").dataset.busy = "false";
    if (!element("upload").querySelector(".problem")) fading = setTimeout(() => (element("upload").hidden = true), 15000);
  }

  /* The files in a dropped folder, each named by its path in it. */
  async function filesIn(entry, found) {
    if (found.length > MAX_FILES || SKIPPED.test(entry.name)) return;
    if (entry.isFile) return void found.push({ name: entry.fullPath.slice(1), file: await new Promise((...to) => entry.file(...to)) });
    const reader = entry.createReader();
    for (let entries; (entries = await new Promise((...to) => reader.readEntries(...to))).length; ) {
      for (const inner of entries) await filesIn(inner, found);
    }
  }

  function take(files, entries = []) {
    const found = entries.some((entry) => entry?.isDirectory) ? [] : [...files].map((file) => ({ name: file.name, file }));
    const folders = found.length ? [] : entries;
    turn = turn
      .then(async () => {
        for (const entry of folders) await filesIn(entry, found);
        if (found.length) await upload(found);
      })
      .catch((error) => say(String(error), true));
  }

  return {
    start(...given) {
      [route, currentKey, go] = given;
      element("file").addEventListener("change", (event) => {
        take(event.target.files);
        event.target.value = "";
      });
      element("upload-close").addEventListener("click", () => (element("upload").hidden = true));
      document.addEventListener("click", (event) => {
        const { offered, into } = event.target.closest("[data-offered]")?.dataset ?? {};
        // The second click of a double click finds the table gone.
        if (offered && event.detail < 2) turn = turn.then(() => startFrom(offered, into)).catch((error) => say(String(error), true));
      });
      for (const type of ["dragover", "dragleave", "drop"]) {
        addEventListener(type, (event) => {
          if (!event.dataTransfer?.types.includes("Files")) return;
          event.preventDefault();
          document.body.classList.toggle("dropping", type === "dragover" && !refusal);
          if (type === "drop") take(event.dataTransfer.files, [...event.dataTransfer.items].map((item) => item.webkitGetAsEntry()));
        });
      }
    },
    limit: (rules) => ({ max_bytes: maxBytes, refusal } = rules),
    choose: () => element("file").click(),
  };
})();
