// Filter and order the list, and keep Previous and Next to what it shows.
(() => {
  const list = document.getElementById("list");
  if (!list) return;
  const rows = document.getElementById("rows");
  const search = document.getElementById("search");
  const order = document.getElementById("order");
  const buttons = [...list.querySelectorAll(".counts button")];
  const byName = new Intl.Collator(undefined, { numeric: true });
  const orders = {
    rank: (a, b) => a.rank - b.rank,
    name: (a, b) => byName.compare(a.name, b.name),
    seconds: (a, b) => b.seconds - a.seconds,
  };
  const plain = (text) => text.normalize().toLowerCase();
  const sheetOf = (row) => document.getElementById(row.querySelector("a").hash.slice(1));
  const shownLinks = () => [...list.querySelectorAll("li:not([hidden]) a")];
  let verdict = "";
  let lastOpened = "";

  function filter() {
    const all = [...list.querySelectorAll("li")];
    for (const row of all) {
      const isOther = verdict && row.dataset.verdict !== verdict;
      row.hidden = isOther || !plain(row.dataset.name).includes(plain(search.value));
      sheetOf(row).classList.toggle("filtered", row.hidden);
    }
    const count = shownLinks().length;
    document.getElementById("shown").textContent =
      count < all.length ? `Showing ${count} of ${all.length} recordings.` : "";
  }

  function arrive() {
    document.querySelector(".sheet.open")?.classList.remove("open");
    document.querySelector(".sheet:target")?.classList.add("open");
    const links = shownLinks();
    const sheet = document.querySelector(".sheet:target");
    if (!sheet) {
      links.find((link) => link.hash === lastOpened)?.focus();
      return;
    }
    lastOpened = location.hash;
    const place = links.findIndex((link) => link.hash === lastOpened);
    for (const [name, step] of [[".previous", -1], [".next", 1]]) {
      const link = sheet.querySelector(name);
      link.hidden = !links[place + step];
      link.hash = links[place + step]?.hash ?? "";
    }
    sheet.querySelector("h1").focus({ preventScroll: true });
  }

  for (const button of buttons) {
    button.addEventListener("click", () => {
      verdict = button.dataset.verdict;
      buttons.forEach((one) => one.setAttribute("aria-pressed", one === button));
      filter();
    });
  }
  search.addEventListener("input", filter);
  order.addEventListener("change", () => {
    rows.append(...[...rows.children].sort((a, b) => orders[order.value](a.dataset, b.dataset)));
  });
  addEventListener("hashchange", arrive);
  addEventListener("load", arrive);
})();
