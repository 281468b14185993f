import { chromium } from "playwright-core";
import { tool } from "../support/tools.js";

/** `open(url)` gives a page, whose `problems` are its errors and any request that it made to another origin. */
export async function startBrowser() {
  const browser = await chromium.launch({ executablePath: await tool("chromium") });
  async function open(url, options) {
    const page = await browser.newPage(options);
    page.setDefaultTimeout(60_000);
    page.problems = [];
    page.on("pageerror", (error) => page.problems.push(error.message));
    page.on("console", (line) => line.type() === "error" && page.problems.push(line.text()));
    page.on(
      "request",
      (request) => new URL(request.url()).origin !== new URL(url).origin && page.problems.push(request.url()),
    );
    await page.goto(url);
    return page;
  }
  return { open, close: () => browser.close() };
}
