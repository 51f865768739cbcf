// JupyterLite shows no error if its kernel cannot start, and running a cell then erases the cell's
// saved output. This reports the failure, defers runs until Python works, and restores a chapter.

const SLOW_START_MS = 45_000;
const POLL_INTERVAL_MS = 100;
const MIN_SIDEBAR_VIEWPORT_PX = 760;
const RUN_COMMAND = /^(notebook|runmenu):(run|restart-.*run)/;
// Pyodide waits for ever if one of its binary files is missing.
const RUNTIME_FILES = ["pyodide.mjs", "pyodide.asm.wasm", "python_stdlib.zip"];
const requestedPath = new URLSearchParams(location.search).get("path");
const failure = Promise.withResolvers();
const readinessByNotebook = new WeakMap();
const report = Object.assign(document.createElement("div"), { id: "startup-report", role: "alert", hidden: true });
document.body.append(report);

function showReport(text, actions = {}, className = "") {
  const createElement = (tag, properties) => Object.assign(document.createElement(tag), properties);
  const buttons = Object.entries({ ...actions, Close: () => (report.hidden = true) }).map(
    ([textContent, onclick]) => createElement("button", { textContent, onclick }),
  );
  report.replaceChildren(createElement("p", { textContent: text }), ...buttons);
  Object.assign(report, { hidden: false, className });
}

function showFailure(cause) {
  // A Python traceback is reduced to the line that names its exception.
  const summary = cause.match(/^\w+Error: .*/m)?.[0] ?? cause;
  const text =
    `Python did not load from ${pyodideUrl.host}, so no cell can run. Check your connection, then ` +
    "try again. If your network blocks that address, choose File > Download and run the notebook " +
    `on your computer or in Colab.\nCause: ${summary}`;
  showReport(text, recoveryActions, "failed");
}

async function reloadPage() {
  await app.commands.execute("docmanager:save-all");
  // JupyterLab removes the path from the address, and may not have saved its layout yet.
  const url = new URL(location.href);
  url.hash = "";
  if (getNotebook()) url.searchParams.set("path", getNotebook().context.path);
  location.assign(url);
}

// Replaces the open notebook with the site's version, and keeps the reader's version as a copy.
async function restoreChapter() {
  try {
    const { context } = getNotebook();
    const response = await fetch(`../files/${context.path.split("/").map(encodeURIComponent).join("/")}`, { cache: "no-cache" });
    if (!response.ok) throw new Error(`the site has no ${context.path}: HTTP ${response.status}`);
    const original = await response.json();
    await context.save();
    const copy = await app.serviceManager.contents.copy(context.path, context.path.replace(/\/?[^/]*$/, ""));
    context.model.fromJSON(original);
    await context.save();
    showReport(`The original chapter is restored. Your version is now ${copy.name}.`);
  } catch (error) {
    showReport(`The chapter was not restored: ${error.message}`, {}, "failed");
  }
}

function getNotebook() {
  const widget = app.shell.currentWidget;
  return widget?.context && widget.sessionContext ? widget : null;
}

// Resolves to "" once the kernel has every required package, and otherwise to the cause.
async function probeKernel({ sessionContext }) {
  await sessionContext.ready;
  const kernel = sessionContext.session?.kernel;
  if (!kernel) return ""; // JupyterLab asks the reader to choose a kernel
  const names = JSON.stringify(config.requiredPackages);
  const code = `exec('''from importlib.util import find_spec
if missing := [name for name in ${names} if not find_spec(name)]:
    raise ImportError("these packages were not downloaded: " + ", ".join(missing))''', {})`;
  const { content } = await kernel.requestExecute({ code, silent: true, store_history: false }).done;
  return content.status === "ok" ? "" : content.evalue;
}

async function waitForKernel(notebook) {
  showReport("Python is loading. The first time, this can take a minute. Cells that you run will wait for it.");
  const slowText = `Python is still loading from ${pyodideUrl.host}. On a slow connection, keep waiting. Otherwise check your connection, then try again.`;
  const timer = setTimeout(showReport, SLOW_START_MS, slowText, recoveryActions);
  // A restart cancels the probe, and the new kernel is probed instead.
  const probeUntilReply = () => probeKernel(notebook).catch(() => (notebook.isDisposed ? "" : sleep().then(probeUntilReply)));
  const cause = await Promise.race([failure.promise, probeUntilReply()]);
  clearTimeout(timer);
  if (cause) showFailure(cause);
  else report.hidden = true;
  return cause;
}

function getFailureCause(notebook) {
  if (!readinessByNotebook.has(notebook)) readinessByNotebook.set(notebook, waitForKernel(notebook));
  return readinessByNotebook.get(notebook);
}

function reportFailure(cause) {
  failure.resolve(cause);
  showFailure(cause);
}

async function checkRuntimeFile(name) {
  const url = new URL(name, pyodideUrl);
  const response = await fetch(url, { method: "HEAD" }).catch(() => null);
  if (!response?.ok) reportFailure(`${url} ${response ? `gave HTTP ${response.status}` : "is unreachable"}`);
}

const sleep = () => new Promise((resolve) => setTimeout(resolve, POLL_INTERVAL_MS));
const recoveryActions = { "Try again": reloadPage, "Restore the original chapter": restoreChapter };

// The kernel's first reply, in Comlink's format, is the result of its initialisation.
window.Worker = class extends Worker {
  constructor(url, options) {
    super(url, options);
    if (!String(url).includes("pyodide-kernel")) return;
    const checkFirstReply = ({ data }) => {
      if (!data?.id) return;
      this.removeEventListener("message", checkFirstReply);
      if (data.name === "throw") ready.then(() => reportFailure(String(data.value.value?.message ?? data.value.value)));
    };
    this.addEventListener("message", checkFirstReply);
    this.addEventListener("error", (event) => ready.then(() => reportFailure(event.message ?? "the kernel's worker did not start")));
  }
};

const ready = (async () => {
  while (!window.jupyterapp) await sleep();
})();
await ready;
const app = window.jupyterapp;
const config = JSON.parse(document.getElementById("jupyter-config-data").textContent);
const kernelSettings = config.litePluginSettings["@jupyterlite/pyodide-kernel-extension:kernel"];
const pyodideUrl = new URL(kernelSettings.pyodideUrl, location.href);

// Menus, toolbar buttons and keyboard shortcuts all call this method.
const executeCommand = app.commands.execute.bind(app.commands);
app.commands.execute = async (id, args) => {
  const notebook = RUN_COMMAND.test(id) && getNotebook();
  const cause = notebook && (await getFailureCause(notebook));
  return cause ? showFailure(cause) : executeCommand(id, args);
};
app.commands.addCommand("bayesnb:restore", {
  label: "Restore the Original Chapter",
  isEnabled: () => Boolean(getNotebook()),
  execute: restoreChapter,
});

function prepareCurrentNotebook() {
  const notebook = getNotebook();
  if (!notebook) return;
  getFailureCause(notebook);
  // On a phone, the file browser would leave no room for the notebook.
  if (innerWidth < MIN_SIDEBAR_VIEWPORT_PX) notebook.revealed.then(() => app.shell.collapseLeft());
}

app.shell.currentChanged.connect(prepareCurrentNotebook);
prepareCurrentNotebook();
RUNTIME_FILES.forEach(checkRuntimeFile);

// If the last visit's layout is restored after the requested file opens, it hides that file.
// JupyterLite has already reported a path that does not exist.
await app.restored;
if (requestedPath) executeCommand("docmanager:open", { path: requestedPath }).catch(() => {});
