/* Sends dropped or chosen files to the server, one at a time, and shows how far each has come. */
window.whyboardUploads = (() => {
  const MOST_BYTES = 1e9;
  const element = (id) => document.getElementById(id);
  let route, currentKey, go, fading;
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
      request.responseType = "json";
      request.upload.onprogress = (event) => (bar.value = event.loaded / event.total);
      request.upload.onload = () => {
        bar.removeAttribute("value");
        line.textContent = `Checking ${file.name}…`;
      };
      request.onloadend = () =>
        resolve(request.response ?? { error: "The upload broke off. Is Whyboard still running?" });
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
      const tooLarge = { error: "The file is larger than 1 GB, which is the limit. Use a smaller one." };
      const answer = file.size > MOST_BYTES ? tooLarge : await send(file, into, line);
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
          document.body.classList.toggle("dropping", type === "dragover");
          if (type === "drop") take(event.dataTransfer.files);
        });
      }
    },
    choose: () => element("file").click(),
  };
})();
