const NEWLINE = 0x0a;

/** Cuts a byte stream into lines before decoding it, since a chunk can end inside a character. */
export function lineSplitter(onLine: (text: string) => void): (chunk: Buffer) => void {
  let unfinished: Buffer[] = [];
  return (chunk) => {
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, start)) {
      let line: string;
      if (unfinished.length === 0) line = chunk.toString("utf8", start, end);
      else {
        line = Buffer.concat([...unfinished, chunk.subarray(start, end)]).toString();
        unfinished = [];
      }
      start = end + 1;
      if (line !== "") onLine(line);
    }
    if (start < chunk.length) unfinished.push(chunk.subarray(start));
  };
}
