// Index and rank `searchDocuments` with MiniSearch. search.py writes them, `Stemmer` and `stopWords`.

const MAX_QUERY_LENGTH = 200;
const FIELD_BOOSTS = { terms: 4, title: 3, text: 1, code: 0.3 };
const KIND_BOOSTS = { section: 1, exercise: 0.7, glossary: 0.5 };
const PHRASE_BOOST = 3;
const HANGUL = /\p{Script=Hangul}/u;
// Korean is spaced inconsistently, so a run of it, spaces included, is one match.
const WORD = /\p{Script=Hangul}+(?: \p{Script=Hangul}+)*|(?:(?!\p{Script=Hangul})[\p{L}\p{N}\p{M}])+(?:\.\d+)?/gu;

const stemmer = new Stemmer();
const stemCache = new Map();

// Folds case, accents and the spellings -ise and -ize, and then stems.
function stemWord(word) {
  if (!stemCache.has(word)) {
    const folded = word.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
    stemCache.set(word, stemmer.stemWord(folded.replace(/is(?=(e[dsr]?|ers|ing|ations?)$)/, "iz")));
  }
  return stemCache.get(word);
}

// A Korean term is a compound, so its tokens are its overlapping pairs of syllables.
function tokenizeWord(word) {
  if (!HANGUL.test(word)) return [stemWord(word)];
  const syllables = word.replaceAll(" ", "");
  return Array.from({ length: Math.max(syllables.length - 1, 1) }, (_, index) => syllables.slice(index, index + 2));
}

function findWords(text) {
  return text.normalize("NFC").replace(/['’]s\b/g, "").match(WORD) ?? [];
}

function tokenizeText(text) {
  return findWords(text).flatMap(tokenizeWord);
}

// Stop words are dropped, unless the query has nothing else.
function tokenizeQuery(query) {
  const contentWords = findWords(query).filter((word) => !stopWords.has(word.toLowerCase()));
  return contentWords.length ? contentWords.flatMap(tokenizeWord) : tokenizeText(query);
}

const searchIndex = new MiniSearch({
  fields: Object.keys(FIELD_BOOSTS),
  tokenize: tokenizeText,
  processTerm: (token) => token,
  searchOptions: { boost: FIELD_BOOSTS, combineWith: "AND", tokenize: tokenizeQuery },
});
searchIndex.addAll(searchDocuments.map((section, id) => ({ ...section, id, terms: section.terms.flat().join("; ") })));

function formatPhrase(text) {
  return ` ${tokenizeText(text).join(" ")} `;
}

// Returns the sort key [tier, score]. The tiers are: defines the query as typed; defines it up to word
// endings; has it as its title; defines a longer term that contains it; matches it in any other way.
function scoreMatch(section, textScore, query) {
  const phrase = formatPhrase(query);
  const hasPhrase = (text) => formatPhrase(text).includes(phrase);
  const isPhrase = (text) => formatPhrase(text) === phrase;
  const isVerbatim = (text) => findWords(text).join(" ").toLowerCase() === findWords(query).join(" ").toLowerCase();
  const kindBoost = KIND_BOOSTS[section.kind];
  const terms = section.terms.flat().filter(hasPhrase);
  if (terms.some(isVerbatim)) return [0, kindBoost];
  if (terms.some(isPhrase)) return [1, kindBoost];
  if (isPhrase(section.title)) return [2, textScore];
  if (terms.length) return [3, kindBoost / Math.min(...terms.map((term) => formatPhrase(term).length))];
  return [4, textScore * kindBoost * PHRASE_BOOST ** [section.title, section.text].filter(hasPhrase).length];
}

// Returns `word` if the book has it, and otherwise the book's most widely used word with a near spelling.
function correctSpelling(word) {
  if (stopWords.has(word.toLowerCase()) || searchIndex.search(word).length) return word;
  const sectionsByStem = Map.groupBy(searchIndex.search(word, { fuzzy: 0.2 }).flatMap(({ terms }) => terms), (stem) => stem);
  const [stem] = [...sectionsByStem].sort((a, b) => b[1].length - a[1].length)[0] ?? [];
  const spellings = [...stemCache.keys()].filter((spelling) => stemCache.get(spelling) === stem);
  return spellings.sort((a, b) => a.length - b.length)[0] ?? word;
}

// Returns the matching sections, best first and then in the book's order, each with the index's `tokens` that matched.
function findSections(query, options) {
  const results = searchIndex.search(query, options).map(({ id, score, terms }) => ({
    ...searchDocuments[id],
    id,
    tokens: terms,
    key: scoreMatch(searchDocuments[id], score, query),
  }));
  return results.sort((a, b) => a.key[0] - b.key[0] || b.key[1] - a.key[1] || a.id - b.id);
}

// Tries whole words first; then an unfinished word; then corrected spellings.
function searchBook(text) {
  const query = text.slice(0, MAX_QUERY_LENGTH);
  for (const options of [{}, { prefix: true }]) {
    const results = findSections(query, options);
    if (results.length) return results;
  }
  return findSections(findWords(query).map(correctSpelling).join(" ")).map((result) => ({ ...result, isApproximate: true }));
}
