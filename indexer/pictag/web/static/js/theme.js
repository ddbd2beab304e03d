// A classic script, so that it runs before the first paint and the page never flashes in the other theme.
try {
  const theme = localStorage.getItem("theme");
  if (theme) document.documentElement.dataset.theme = theme;
} catch {
  // The browser forbids storage: the system's theme applies.
}
