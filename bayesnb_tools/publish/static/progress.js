// Keep the reader's answers in localStorage, and show how many are right in each chapter.
// A page's record is {answers: {[answerKey]: {text, isChecked}}, rightCount, totalCount}.
{
  const siteRoot = new URL(document.documentElement.dataset.content_root, location.href).pathname;
  // Several sites can share an origin, so each key holds the page's whole path.
  const KEY_PREFIX = "bayesnb-progress:";
  const getStorageKey = (link) => KEY_PREFIX + link.pathname.replace(/\.html$/, "");
  const pageKey = getStorageKey(location);
  const forms = [...document.querySelectorAll("article form.answer")];
  const contents = document.querySelector("article .book-contents");
  const panel = Object.assign(document.createElement("p"), { className: "progress-panel" });
  const summary = document.createElement("span");
  const resetButton = Object.assign(document.createElement("button"), { textContent: "Reset" });
  let isStorageAvailable = true;

  function readRecord(key) {
    try {
      const record = JSON.parse(localStorage.getItem(key));
      return record?.answers ? record : null;
    } catch {
      return null; // storage is blocked, or the value is not JSON
    }
  }

  function writeRecord(record) {
    try {
      localStorage.setItem(pageKey, JSON.stringify(record));
    } catch {
      isStorageAvailable = false; // storage is blocked or full
    }
  }

  function listSiteKeys() {
    try {
      return Object.keys(localStorage).filter((key) => key.startsWith(KEY_PREFIX + siteRoot));
    } catch {
      return [];
    }
  }

  // The exercise's anchor and the box's label, so that an answer never moves to another question.
  function getAnswerKey(form) {
    return `${form.closest(".exercise")?.querySelector("[id^=exercise-]")?.id} ${form.querySelector("label").textContent}`;
  }

  function countAnswers() {
    return { rightCount: forms.filter((form) => form.dataset.verdict === "right").length, totalCount: forms.length };
  }

  function showCounts() {
    for (const link of document.querySelectorAll(":is(.bd-links, .book-contents) a.internal")) {
      link.querySelector(".progress-count")?.remove();
      const record = readRecord(getStorageKey(link));
      if (!record) continue;
      const badge = Object.assign(document.createElement("span"), { className: "progress-count" });
      badge.textContent = ` ${record.rightCount}/${record.totalCount} right`;
      link.append(badge);
    }
    const note = isStorageAvailable ? "Your answers stay in this browser." : "This browser cannot save your answers.";
    if (contents) {
      const records = listSiteKeys().map(readRecord).filter(Boolean);
      summary.textContent = `Right answers so far: ${records.reduce((sum, record) => sum + record.rightCount, 0)}. ${note}`;
      resetButton.hidden = !records.length;
    } else {
      const { rightCount, totalCount } = countAnswers();
      summary.textContent = `${rightCount} of ${totalCount} answers right. ${note}`;
      resetButton.hidden = !readRecord(pageKey);
    }
  }

  // Verdicts are recomputed from the text, so they follow a new edition of the exercise.
  function restoreAnswers() {
    const record = readRecord(pageKey);
    for (const form of forms) {
      const { text = "", isChecked = false } = record?.answers[getAnswerKey(form)] ?? {};
      form.querySelector("input").value = text;
      showVerdict(form, isChecked);
    }
    return record;
  }

  // The record is read again first, because another tab may have added to it.
  function saveAnswer({ currentTarget: form, type }) {
    const answers = readRecord(pageKey)?.answers ?? {};
    answers[getAnswerKey(form)] = { text: form.querySelector("input").value, isChecked: type === "submit" };
    writeRecord({ answers, ...countAnswers() });
    showCounts();
  }

  function refreshPage() {
    restoreAnswers();
    showCounts();
  }

  resetButton.addEventListener("click", () => {
    if (!confirm(`Erase your answers in ${contents ? "every chapter" : "this chapter"}?`)) return;
    for (const key of contents ? listSiteKeys() : [pageKey]) localStorage.removeItem(key);
    refreshPage();
  });
  for (const form of forms) {
    form.addEventListener("input", saveAnswer);
    form.addEventListener("submit", saveAnswer);
  }
  addEventListener("storage", ({ key }) => (key === pageKey ? refreshPage() : showCounts()));
  addEventListener("pageshow", ({ persisted }) => persisted && refreshPage());

  panel.append(summary, " ", resetButton);
  if (contents) contents.before(panel);
  else if (forms.length) (document.querySelector("nav.launch") ?? document.querySelector("article h1")).after(panel);
  const savedRecord = restoreAnswers();
  if (savedRecord) writeRecord({ ...savedRecord, ...countAnswers() });
  showCounts();
}
