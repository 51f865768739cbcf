// Show the results of the search field's query as the reader types.

const MAX_RESULTS = 40;
const SNIPPET_LENGTH = 220;
const SNIPPET_LEAD = 60;

// Returns nodes for the excerpt of `text` with the most distinct `tokens`, or null if it has none.
function renderSnippet(text, tokens) {
  const hits = [...text.matchAll(WORD)].filter(([word]) => tokenizeWord(word).some((token) => tokens.includes(token)));
  if (!hits.length) return null;
  const countNearbyWords = ({ index }) => {
    const nearby = hits.filter((hit) => index <= hit.index && hit.index < index + SNIPPET_LEAD);
    return new Set(nearby.flatMap(([word]) => tokenizeWord(word))).size;
  };
  const best = hits.reduce((a, b) => (countNearbyWords(b) > countNearbyWords(a) ? b : a));
  let position = text.lastIndexOf(" ", best.index - SNIPPET_LEAD) + 1;
  const end = `${text} `.indexOf(" ", Math.min(position + SNIPPET_LENGTH, text.length));
  const parts = position ? ["… "] : [];
  for (const { 0: word, index } of hits.filter((hit) => position <= hit.index && hit.index < end)) {
    parts.push(text.slice(position, index), Object.assign(document.createElement("mark"), { textContent: word }));
    position = index + word.length;
  }
  return [...parts, text.slice(position, end), end < text.length ? " …" : ""];
}

function renderResult({ url, page, title, text, code, terms, tokens }) {
  const [item, link, pageLabel, snippet] = ["li", "a", "small", "p"].map((tag) => document.createElement(tag));
  Object.assign(link, { href: url, textContent: title });
  pageLabel.textContent = page === title ? "" : page;
  const opening = text.length > SNIPPET_LENGTH ? `${text.slice(0, text.lastIndexOf(" ", SNIPPET_LENGTH))} …` : text;
  // A Korean query is not in the text, so its term's English name is marked.
  const matchedTerms = terms.filter((names) => tokenizeText(names.join("; ")).some((token) => tokens.includes(token)));
  const excerpt = renderSnippet(text, tokens) ?? renderSnippet(text, matchedTerms.flatMap(([name]) => tokenizeQuery(name)));
  snippet.append(...(excerpt ?? renderSnippet(code.replace(/\s+/g, " "), tokens) ?? [opening]));
  item.append(link, pageLabel, snippet);
  return item;
}

function showResults(query) {
  const results = searchBook(query);
  let summary = `${results.length} result${results.length === 1 ? "" : "s"}.`;
  if (results.length > MAX_RESULTS) summary = `The first ${MAX_RESULTS} of ${summary}`;
  if (results[0]?.isApproximate) summary = `No exact match, so these have similar words. ${summary}`;
  if (!results.length) summary = query.trim() ? "No section has all of these words. Try fewer words." : "";
  document.getElementById("search-status").textContent = summary;
  document.getElementById("search-results").replaceChildren(...results.slice(0, MAX_RESULTS).map(renderResult));
}

const searchField = document.querySelector(".bd-search-container input[name=q]");
searchField.value ||= new URLSearchParams(location.search).get("q") ?? "";
searchField.addEventListener("input", () => {
  // With the query in the URL, the Back button returns to these results.
  history.replaceState(null, "", `?${new URLSearchParams({ q: searchField.value })}`);
  showResults(searchField.value);
});
searchField.focus();
showResults(searchField.value);
