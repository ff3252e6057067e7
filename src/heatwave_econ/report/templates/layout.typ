// Every run writes this file again: copy it before you edit it. Compile it beside figures/.
#let more-fonts = ()
#let sect = sym.inter
#let horizontalrule = line(length: 100%, stroke: 0.4pt)
#let unnumbered = body => { set math.equation(numbering: none); body }
#let note = body => block(above: 0.8em, width: 100%, align(left, text(8.5pt, body)))
#let ruled(body) = align(center, block(stroke: (y: 0.8pt), {
  set align(left)
  set text(9pt, hyphenate: false)
  set par(justify: false, leading: 0.5em)
  body
}))
#let references(body) = {
  set text(10pt)
  set par(hanging-indent: 1.5em, spacing: 0.9em, leading: 0.55em, justify: false)
  body
  [#metadata(none) <references-end>]
}

// An exhibit floats to the top of a page. It stays in the text if it must break across pages, or
// if it fits on a page whose top holds the title or the references.
#let floating(body) = context {
  let (height, at) = (measure(body, width: 6.5in).height, here().position())
  let ends = query(selector(<references-end>).before(here()))
  let is-top-taken = at.page == 1 or ends.any(end => end.location().page() == at.page)
  if height > 8.5in or (is-top-taken and at.y + height < 9.8in) {
    block(width: 100%, above: 1.8em, below: 1.8em, body)
  } else { place(top, float: true, body) }
}

#let appendix(body) = {
  for counted in (heading, figure.where(kind: image), figure.where(kind: table)) {
    counter(counted).update(0)
  }
  set heading(numbering: "A.1")
  set figure(numbering: n => "A" + str(n))
  body
}

#set document(title: [$title$], date: none)
#set page(
  paper: "us-letter",
  margin: 1in,
  numbering: "1",
  header: align(center, text(9pt, fill: rgb("#b34700"), weight: "bold")[$banner$]),
)
#set text(font: ("Libertinus Serif", ..more-fonts), size: 11pt, lang: "en")
#set smartquote(enabled: false)
#set par(justify: true, leading: 0.7em)
#set heading(numbering: "1.1")
#set math.equation(numbering: "(1)")
#set place(clearance: 1.8em)
#set table(stroke: none, inset: (x: 5pt, y: 3.4pt))
#set table.hline(stroke: 0.4pt)
#show table.cell.where(y: 0): set table.cell(align: bottom)
#show heading: set block(above: 1.6em, below: 1em)
#show heading: set text(11pt)
#show heading.where(level: 1): set text(13pt)
#show regex("−?\\$$[0-9.,]*[0-9]"): box // No line ends within an amount.
#show figure: set block(breakable: true)
#show figure.where(kind: table): set figure.caption(position: top)
#show figure.caption: it => block(width: 100%, sticky: it.kind == table, align(left, text(9.5pt)[
  *#it.supplement #context it.counter.display(it.numbering).* #it.body
]))

#align(center)[
#set par(justify: false)
#v(1em)
#text(18pt, weight: "bold")[$title$]

#text(12pt)[$for(author)$#[$author$]$sep$, $endfor$]
]
$if(abstract)$
#pad(x: 0.5in, y: 1em, text(10pt)[
#align(center)[*Abstract*]
$abstract$
])
$endif$

$body$
