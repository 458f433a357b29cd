// Loads the next page of the API each time that the reader nears the end.
let next = "/api/page-1.json";

async function more() {
  if (!next || innerHeight + scrollY < document.body.offsetHeight - 50) return;
  const url = next;
  next = null;
  const page = await (await fetch(url)).json();
  for (const { title, year } of page.stories) {
    const story = document.querySelector("main").appendChild(document.createElement("article"));
    story.appendChild(document.createElement("h2")).textContent = title;
    story.appendChild(document.createElement("time")).textContent = year;
  }
  next = page.next;
}

addEventListener("scroll", more);
more();
