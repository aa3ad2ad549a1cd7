// Search and menus for each list. The rest of the page needs no script.
"use strict";

function fillMenu(menu, items) {
  const counts = new Map();
  for (const value of items.flatMap((item) => item.facets[menu.name])) {
    counts.set(value, (counts.get(value) ?? 0) + 1);
  }
  for (const [value, count] of counts) {
    menu.add(new Option(`${value} (${count})`, value));
  }
  const narrowsTheList = [...counts.values()].some((count) => count < items.length);
  menu.hidden = !narrowsTheList;
}

function enableFilters(list) {
  const controls = list.querySelector(".controls");
  const search = controls.querySelector("input");
  const menus = [...controls.querySelectorAll("select")];
  const items = [...list.querySelectorAll("[data-facets]")].map((element) => ({
    element,
    facets: JSON.parse(element.dataset.facets),
    text: element.textContent.toLowerCase(),
  }));

  function showMatches() {
    const words = search.value.toLowerCase().split(/\s+/);
    const chosen = menus.filter((menu) => menu.selectedIndex > 0);
    let shown = 0;
    for (const { element, facets, text } of items) {
      const matches =
        words.every((word) => text.includes(word)) &&
        chosen.every((menu) => facets[menu.name].includes(menu.value));
      element.hidden = !matches;
      shown += matches;
    }
    controls.querySelector("output").value = `${shown} of ${items.length}`;
    list.querySelector(".no-match").hidden = shown > 0;
  }

  menus.forEach((menu) => fillMenu(menu, items));
  controls.addEventListener("input", showMatches);
  controls.hidden = false;
  showMatches();
}

document.querySelectorAll(".filtered").forEach(enableFilters);
