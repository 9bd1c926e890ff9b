// Sphinx's own weights, and then the story ahead of the guides, and generated pages last.
var Scorer = {
  objNameMatch: 11, objPartialMatch: 6, objPrio: { 0: 15, 1: 5, 2: -5 }, objPrioDefault: 0,
  title: 15, partialTitle: 7, term: 5, partialTerm: 2,
  score: ([page, , , , score]) => {
    const lead = { index: 300, story: 300, guides: 200, studies: 0 }[page.split("/")[0]] ?? 100;
    return score + lead;
  },
};
