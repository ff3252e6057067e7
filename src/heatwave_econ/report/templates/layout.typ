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
}

// What must break across pages cannot float. The opening floats, so that nothing rises above it.
#let is-long(body) = measure(body, width: 6.5in).height > 8.5in
#let floating(body) = context {
  let still = { set figure(placement: none); body }
  if is-long(still) { still } else { body }
}
#let opening(body) = context {
  if is-long(body) { body } else { place(top, float: true, clearance: 2.2em, block(width: 100%, body)) }
}

// The appendix is mostly exhibits, so they stay in their places, and none rises among the references.
#let appendix(body) = {
  for counted in (heading, figure.where(kind: image), figure.where(kind: table)) {
    counter(counted).update(0)
  }
  set heading(numbering: "A.1.")
  set figure(numbering: n => "A" + str(n), placement: none)
  show figure: it => context block(spacing: 1.8em, breakable: is-long(it), it)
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
#set figure(placement: top)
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

#opening[
#align(center)[
#set par(justify: false)
#v(1em)
#text(18pt, weight: "bold")[$title$]

#text(12pt)[$for(author)$#[$author$]$sep$, $endfor$]
]
$if(abstract)$
#pad(x: 0.5in, top: 1em, text(10pt)[
#align(center)[*Abstract*]
$abstract$
])
$endif$
]

$body$
