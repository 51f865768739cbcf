// The buttons under a chapter's title. try_it.js also uses the three top-level names.

const SITE_ROOT = new URL("..", document.currentScript.src);
const WEB_SERVER_HINT =
  "This needs a web server. Run “python -m http.server --bind 127.0.0.1” in the site's top " +
  "directory, which holds index.html, then open http://127.0.0.1:8000.";

// Returns a file's bytes. A file: page cannot fetch, so it loads the script that the build wrote beside the file.
async function readSiteFile(path) {
  const url = new URL(path, SITE_ROOT);
  if (url.protocol !== "file:") {
    const response = await fetch(url);
    if (!response.ok) throw new Error(`${url}: HTTP ${response.status}`);
    return new Uint8Array(await response.arrayBuffer());
  }
  const script = Object.assign(document.createElement("script"), { src: `${url}.js` });
  await new Promise((resolve, reject) => {
    script.onload = resolve;
    script.onerror = () => reject(new Error(`${script.src} is missing`));
    document.head.append(script);
  }).finally(() => script.remove());
  return Uint8Array.from(atob(script.base64), (character) => character.charCodeAt(0));
}

{
  const nav = document.querySelector("nav.launch");

  const showMessage = (text) => {
    const message = nav.querySelector("p") ?? nav.appendChild(document.createElement("p"));
    message.setAttribute("role", "alert");
    message.textContent = text;
  };

  // A build with no site URL leaves a relative path in the install cell. This makes it absolute.
  const resolveWheelPath = (notebookText) => {
    const url = new URL("downloads/", SITE_ROOT);
    // The URL goes into a shell command, so every metacharacter is percent-encoded.
    const path = url.pathname.replace(/[^\w/.%:-]/g, (c) => `%${c.charCodeAt(0).toString(16)}`);
    const pattern = /(%pip install -q )(?:\.\.\/)*(bayesnb-[\w.-]+\.whl)/;
    return notebookText.replace(pattern, (_, command, name) => `${command}${url.protocol}//${url.host}${path}${name}`);
  };

  const downloadNotebook = async (event) => {
    event.preventDefault();
    const url = event.currentTarget.href;
    try {
      const text = resolveWheelPath(new TextDecoder().decode(await readSiteFile(url)));
      const href = URL.createObjectURL(new Blob([text], { type: "application/x-ipynb+json" }));
      const download = decodeURIComponent(url.split("/").pop());
      Object.assign(document.createElement("a"), { href, download }).click();
    } catch (error) {
      showMessage(`The notebook was not downloaded (${error.message}). Check your connection and try again.`);
    }
  };

  // The theme's header has a second link to the notebook.
  for (const link of document.querySelectorAll('a[href*="_sources/"][href$=".ipynb"]')) {
    link.addEventListener("click", downloadNotebook);
  }
  if (location.protocol === "file:") {
    nav?.querySelector(".in-browser")?.addEventListener("click", (event) => {
      event.preventDefault();
      showMessage(WEB_SERVER_HINT);
    });
  }
}
