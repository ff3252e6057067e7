-- Parse a JSON list of [format, text] into a JSON list of documents. No reader can open a file.
local function read(text, format) return pandoc.read(text, format, nil, {}) end

local TEX = "latex+raw_tex-auto_identifiers"
local REFERS = { ref = "{}", eqref = "({})", autoref = "", cref = "", Cref = "" }
local LAYOUT = pandoc.List {
  "centering", "noindent", "newpage", "clearpage", "pagebreak", "smallskip", "medskip", "bigskip",
  "vspace", "small", "footnotesize", "scriptsize", "newcommand", "renewcommand",
  "DeclareMathOperator",
}
local TAGS = {
  sub = pandoc.Subscript, sup = pandoc.Superscript, u = pandoc.Underline,
  i = pandoc.Emph, em = pandoc.Emph, b = pandoc.Strong, strong = pandoc.Strong,
}

local function is_tex(raw) return raw.format == "tex" or raw.format == "latex" end

-- Typed TeX becomes what Markdown would have made. What pandoc does not know stays raw.
local typed_tex = {
  RawBlock = function(raw) return is_tex(raw) and read(raw.text, TEX).blocks or nil end,
  RawInline = function(raw)
    if is_tex(raw) then return pandoc.utils.blocks_to_inlines(read(raw.text, TEX).blocks) end
  end,
}

local function is_layout(raw) return is_tex(raw) and LAYOUT:includes(raw.text:match("^\\(%a+)")) end

local leftovers = {
  Cite = function(cite) return pandoc.Cite({}, cite.citations) end,
  RawBlock = function(raw)
    if raw.format == "html" then return pandoc.Para { pandoc.Str(raw.text) } end
    return is_layout(raw) and {} or nil
  end,
  RawInline = function(raw)
    local command, label = raw.text:match("^\\(%a+){([^{}]*)}%s*$")
    if is_tex(raw) and REFERS[command] then return pandoc.Link({}, "#" .. label, REFERS[command]) end
    return is_layout(raw) and {} or nil
  end,
  -- HTML that only styles words does so in every format. Any other is printed as it was typed.
  Inlines = function(inlines)
    local kept, opened = pandoc.Inlines {}, {}
    for _, one in ipairs(inlines) do
      local html = one.t == "RawInline" and one.format == "html" and one.text or ""
      local slash, tag = html:match("^<(/?)(%a+)%s*/?>$")
      if tag == "br" then
        kept:insert(pandoc.LineBreak())
      elseif slash == "/" and TAGS[tag] and opened[tag] and opened[tag] <= #kept then
        local inner = pandoc.Inlines {}
        while #kept > opened[tag] do inner:insert(1, kept:remove()) end
        kept[#kept], opened[tag] = TAGS[tag](inner), nil
      else
        kept:insert(html == "" and one or pandoc.Str(html))
        if slash == "" then opened[tag] = #kept end
      end
    end
    return kept
  end,
}

local function parsed(format, text)
  if format == "formula" then
    local formula = pandoc.Pandoc { pandoc.Math("DisplayMath", text) }
    assert(pandoc.write(formula, "html", { html_math_method = "mathml" }):find("<math"))
    return "{}"
  end
  return pandoc.write(read(text, format):walk(typed_tex):walk(leftovers), "json")
end

local documents = {}
for i, source in ipairs(pandoc.json.decode(io.read("a"), false)) do
  local is_read, result = pcall(parsed, source[1], source[2])
  documents[i] = is_read and result or pandoc.json.encode { error = tostring(result) }
end
io.write("[", table.concat(documents, ","), "]")
