/* Sends dropped or chosen files to the server, one at a time, and shows how far each has come. */
window.whyboardUploads = (() => {
  const REFUSALS = {
    401: "Open the link that you were given again, and then upload it.",
    413: "It is larger than the server or its proxy takes. Use a smaller one.",
    507: "The server's disk is full. Nothing was changed.",
  };
  const element = (id) => document.getElementById(id);
  let route, currentKey, go, fading;
  let maxBytes = 1e9; // 0 where the server takes no uploads
  let turn = Promise.resolve();

  function say(text, failed = false) {
    const line = Object.assign(document.createElement("p"), { textContent: text });
    line.className = failed ? "problem" : "";
    element("upload-lines").append(line);
    element("upload").hidden = false;
    return line;
  }

  function send(file, into, line) {
    const bar = element("upload-progress");
    return new Promise((resolve) => {
      const request = new XMLHttpRequest();
      request.open("POST", `${route}?${new URLSearchParams({ name: file.name, into })}`);
      request.setRequestHeader("X-Whyboard", "upload");
      request.upload.onprogress = (event) => (bar.value = event.loaded / event.total);
      request.upload.onload = () => {
        bar.removeAttribute("value");
        line.textContent = `Checking ${file.name}…`;
      };
      request.onloadend = () => {
        const broken = "The upload broke off. Is Whyboard still running?";
        resolve(request.status === 200 ? JSON.parse(request.response) : { error: REFUSALS[request.status] ?? broken });
      };
      bar.value = 0;
      request.send(file);
    });
  }

  /* Tables go first, so that the models dropped with them join their workspace. */
  async function isTable(file) {
    if (!/\.(csv|tsv|txt|xls[xm]?|parquet|pq|whyboard)$/i.test(file.name)) return false;
    return !/^tree\r?\n/.test(await file.slice(0, 8).text());
  }

  async function upload(files) {
    const tables = await Promise.all(files.map(isTable));
    const ordered = [true, false].flatMap((wanted) => files.filter((_, i) => tables[i] === wanted));
    let into = currentKey();
    let address;
    clearTimeout(fading);
    element("upload-lines").replaceChildren();
    element("upload").dataset.busy = "true";
    for (const file of ordered) {
      const line = say(`Uploading ${file.name}…`);
      const limit = maxBytes < 1e9 ? `${maxBytes / 1e6} MB` : `${maxBytes / 1e9} GB`;
      const error = maxBytes ? `The file is larger than ${limit}, which is the limit. Use a smaller one.` : "This server takes no uploads.";
      const answer = file.size > maxBytes || !maxBytes ? { error } : await send(file, into, line);
      line.remove();
      say(answer.error ? `${file.name} was not added. ${answer.error}` : answer.message, Boolean(answer.error));
      // After a table that failed, its models must not join some other workspace.
      if (answer.error && tables[files.indexOf(file)]) into = "";
      if (!answer.error) [into, address] = [answer.key, answer.address];
    }
    element("upload").dataset.busy = "false";
    if (address) go(address);
    if (!element("upload").querySelector(".problem")) fading = setTimeout(() => (element("upload").hidden = true), 15000);
  }

  function take(list) {
    const files = [...list];
    if (files.length) turn = turn.then(() => upload(files)).catch((error) => say(String(error), true));
  }

  return {
    start(...given) {
      [route, currentKey, go] = given;
      element("file").addEventListener("change", (event) => {
        take(event.target.files);
        event.target.value = "";
      });
      element("upload-close").addEventListener("click", () => (element("upload").hidden = true));
      for (const type of ["dragover", "dragleave", "drop"]) {
        addEventListener(type, (event) => {
          if (!event.dataTransfer?.types.includes("Files")) return;
          event.preventDefault();
          document.body.classList.toggle("dropping", type === "dragover" && maxBytes > 0);
          if (type === "drop") take(event.dataTransfer.files);
        });
      }
    },
    limit: (bytes) => (maxBytes = bytes),
    choose: () => element("file").click(),
  };
})();
