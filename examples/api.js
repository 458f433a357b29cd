// A list leads to its next page and to its stories. Each story's record joins both sources.
export function page(page, { since }) {
  const answer = page.json();
  if (page.data) {
    page.fields = { ...page.data, author: answer.author };
    return;
  }
  for (const { url, title, year } of answer.stories) {
    if (year >= since) page.follow(url, { data: { title, year } });
  }
  page.follow(answer.next, { next: true });
  page.drop();
}
