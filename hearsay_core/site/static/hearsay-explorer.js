// The cost explorer. Scores are log-likelihood ratios; a clip above the threshold is flagged.
(() => {
  const BINS = 50;
  const [WIDTH, HEIGHT] = [100, 40]; // The viewBox in explorer.html.
  const fixed = (number, decimals) => number.toFixed(decimals).replace("-", "−");

  function histogram(scores, place) {
    const shares = Array(BINS).fill(0);
    for (const score of scores) shares[Math.min(BINS - 1, Math.floor(place(score) * BINS))] += 1;
    return shares.map((count) => count / scores.length);
  }

  function drawHistograms(form, scores, place) {
    const shares = { real: histogram(scores.real, place), fake: histogram(scores.fake, place) };
    const scale = (0.95 * HEIGHT) / Math.max(...shares.real, ...shares.fake);
    for (const [kind, bins] of Object.entries(shares)) {
      const steps = bins.map((share, bin) => `V${HEIGHT - share * scale}H${((bin + 1) * WIDTH) / BINS}`);
      form.querySelector(`path.hs-${kind}`).setAttribute("d", `M0 ${HEIGHT}${steps.join("")}V${HEIGHT}`);
    }
  }

  function update(form, { real, fake }, place) {
    const fields = form.elements;
    const prior = fields.prior.valueAsNumber / 100;
    const flagAll = (1 - prior) * fields.falseAlarmCost.valueAsNumber;
    const passAll = prior * fields.missCost.valueAsNumber;
    for (const field of form.querySelectorAll("[type=number]")) {
      const isRight = field.valueAsNumber > 0 && (field !== fields.prior || prior < 1);
      field.setAttribute("aria-invalid", !isRight);
    }
    if (!(form.checkValidity() && flagAll > 0 && passAll > 0)) {
      fields.threshold.value = fields.falseAlarms.value = fields.misses.value = "–";
      fields.remark.value = "Give a share between 0 and 100, and costs above 0.";
      return;
    }
    const threshold = Math.log(flagAll / passAll);
    const falseAlarms = real.filter((score) => score > threshold).length / real.length;
    const misses = fake.filter((score) => score <= threshold).length / fake.length;
    const cost = (flagAll * falseAlarms + passAll * misses) / Math.min(flagAll, passAll);
    fields.odds.value = Math.log(prior / (1 - prior));
    fields.threshold.value = fixed(threshold, 2);
    fields.falseAlarms.value = `${fixed(100 * falseAlarms, 1)}%`;
    fields.misses.value = `${fixed(100 * misses, 1)}%`;
    fields.remark.value =
      `These errors cost ${fixed(cost, 3)} times as much as ${flagAll < passAll ? "flagging" : "passing"} ` +
      "every clip without listening (actDCF).";
    const x = WIDTH * Math.max(0, Math.min(1, place(threshold)));
    for (const end of ["x1", "x2"]) form.querySelector(".hs-threshold").setAttribute(end, x);
  }

  for (const form of document.querySelectorAll(".hs-explorer")) {
    const scores = JSON.parse(form.dataset.scores);
    const all = [...scores.real, ...scores.fake];
    const lowest = Math.floor(all.reduce((a, b) => Math.min(a, b), -1));
    const highest = Math.ceil(all.reduce((a, b) => Math.max(a, b), 1));
    const place = (score) => (score - lowest) / (highest - lowest);
    form.querySelector(".hs-lowest").textContent = fixed(lowest, 0);
    form.querySelector(".hs-highest").textContent = fixed(highest, 0);
    drawHistograms(form, scores, place);
    form.addEventListener("submit", (event) => event.preventDefault());
    form.addEventListener("input", ({ target }) => {
      // The slider moves in log odds, so that it reaches rare and common priors alike.
      if (target.name === "odds") form.elements.prior.value = (100 / (1 + Math.exp(-target.value))).toFixed(2);
      update(form, scores, place);
    });
    // After Back or a reload the browser restores the fields late, and sends no input event.
    addEventListener("pageshow", () => setTimeout(() => update(form, scores, place)));
    update(form, scores, place);
  }
})();
