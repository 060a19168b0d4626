// Shows the example sentences for the URL fragment #see-MEASURE-GROUP-PERIOD in a dialog.
// `EvidenceIndex.to_page_data` in analysis/evidence.py defines the data.
"use strict";

const evidenceDialog = document.getElementById("evidence");
// Parsed on first use, since it can be large.
let evidence;
let hasHashChanged = false;

function buildElement(tag, className, ...children) {
  const element = Object.assign(document.createElement(tag), { className });
  element.append(...children);
  return element;
}

function renderScore(value, { kind: category, signed: isSigned }) {
  const text = Math.abs(value).toFixed(category === "rate" ? 0 : 2);
  const sign = !isSigned || !value ? "" : value > 0 ? "+" : "−";
  const isNeutral = !isSigned || Math.abs(value) <= evidence.neutral;
  const colour = isNeutral ? "" : value > 0 ? "positive" : "negative";
  return buildElement("span", `score ${colour}`, sign + text);
}

function renderEntry([articleIndex, sentenceIndex, articleValue, sentenceValue], measure) {
  const [, group, , title, date, link, inputLocation] = evidence.articles[articleIndex];
  const heading = link ? Object.assign(buildElement("a", "", title), { href: link }) : title;
  const metadata = [evidence.groups[group], date, inputLocation].filter(Boolean).join(" · ");
  const sentence = buildElement("span", "", evidence.sentences[sentenceIndex]);
  const note = [heading, ` · ${metadata} · whole article: `, renderScore(articleValue, measure)];
  const quote = buildElement("p", "quote", renderScore(sentenceValue, measure), sentence);
  return buildElement("article", "card", quote, buildElement("p", "note", ...note));
}

// Lists each story once. An undefined `group` or `period` matches every article.
function renderSide({ side, depth, entries }, measure, group, period) {
  const stories = new Set();
  const matches = entries.filter(([articleIndex]) => {
    const [story, rowGroup, rowPeriod] = evidence.articles[articleIndex];
    const isInCell = (group ?? rowGroup) === rowGroup && (period ?? rowPeriod) === rowPeriod;
    return isInCell && !stories.has(story) && stories.add(story);
  });
  const maxCount = (group ?? period) === undefined ? evidence.deepest : depth;
  const cards = matches.slice(0, maxCount).map((entry) => renderEntry(entry, measure));
  if (!cards.length) cards.push(buildElement("p", "note", "This page holds none."));
  const heading = !measure.signed ? "Strongest" : side > 0 ? "Most positive" : "Most negative";
  return buildElement("section", "", buildElement("h4", "", heading), ...cards);
}

function showEvidence() {
  const match = location.hash.match(/^#see-(\d+)-(\d+|all)-(\d+|all)$/);
  evidence ??= match && JSON.parse(document.getElementById("evidence-data").textContent);
  const measure = match && evidence.measures[match[1]];
  if (!measure) return evidenceDialog.close();
  const [group, period] = match.slice(2).map((index) => (index === "all" ? undefined : +index));
  const labels = [measure.label, evidence.groups[group], evidence.periods[period]].filter(Boolean);
  evidenceDialog.querySelector("h3").textContent = `Sentences behind: ${labels.join(", ")}`;
  const sections = measure.sides.map((side) => renderSide(side, measure, group, period));
  evidenceDialog.querySelector(".grid").replaceChildren(...sections);
  if (!evidenceDialog.open) evidenceDialog.showModal();
  evidenceDialog.scrollTop = 0;
}

// Closing the dialog navigates back, unless the page was loaded with this fragment.
evidenceDialog.addEventListener("close", () => {
  if (evidenceDialog.open || !location.hash.startsWith("#see-")) return;
  if (hasHashChanged) history.back();
  else history.replaceState(null, "", location.href.split("#")[0]);
});
addEventListener("hashchange", () => {
  hasHashChanged = true;
  showEvidence();
});
showEvidence();
