-- What a script can show. Each call only adds to a list, which the host checks again and draws.

SPRITES = {
  coin = { "  kkkk  ", " kggggk ", "kgwggogk", "kgwggogk", "kgwggogk", "kggooogk", " kggggk ", "  kkkk  " },
  star = { "    k    ", "   kgk   ", "kkkkgkkkk", "kgggwgggk", " kgggggk ", " kggkggk ", "kggk kggk", "kkk   kkk" },
  heart = { " kk   kk ", "krrk krrk", "krwrkrrrk", "krrrrrrrk", " krrrrrk ", "  krrrk  ", "   krk   ", "    k    " },
  gem = { "  kkkkk  ", " kwbwbbk ", "kwbbwbbbk", "kkkkkkkkk", " kbwbbbk ", "  kbwbk  ", "   kbk   ", "    k    " },
  apple = { "    kek ", " kkknek ", "krrrkrrk", "krwrrrrk", "krrrrrrk", "krrrrrrk", " krrrrk ", "  kkkk  " },
  flag = { "kkkkkkk ", "kntttlk ", "knttttlk", "kntttdk ", "knkkkkk ", "knk     ", "knk     ", "knk     ", "kkk     " },
  cake = { "    g    ", "    r    ", " kkkrkkk ", "kwwwwwwwk", "kwrwwrwwk", "knrnnrnrk", "knnnnnnnk", "kkkkkkkkk" },
  key = { " kkk      ", "kgggkkkkkk", "kg gggggok", "kgggkkgkgk", " kkk  k k " },
  bird = { "       kkk  ", "      kkwkkg", "kk   kkkkk  ", "kbkkkbbkwk  ", " kbbbbkwwk  ", "  kkkkwwk   ", "     kkk    ", "     g g    " },
}
SPRITE_NAMES = "one of the sprites coin, star, heart, gem, apple, flag, cake, key and bird"

local MAX_WIDGETS, MAX_SHAPES, MAX_PICTURES, SPRITE_SIDE, ALBUM_SIDE = 100, 2000, 6, 16, 16
-- Text and sprites are dearer to draw than other shapes.
local DEAR = 8

local function widget(kind, fields)
  local widgets = CALL.scene.widgets
  if #widgets >= MAX_WIDGETS then error("A game may show " .. MAX_WIDGETS .. " texts and buttons at once.", 0) end
  widgets[#widgets + 1] = { [kind] = fields }
end

local function shape(kind, fields, cost)
  CALL.shape_count = CALL.shape_count + (cost or 1)
  if CALL.shape_count > MAX_SHAPES then error("A game may draw " .. MAX_SHAPES .. " shapes at once.", 0) end
  if not CALL.shapes then error("Call `canvas` first, so that there is something to draw on.", 0) end
  CALL.shapes[#CALL.shapes + 1] = { [kind] = fields }
end

local function point(x, y) return { CHECK.number(x), CHECK.number(y) } end
local function maybe(check, value) return value ~= nil and check(value) or nil end
local function color_or_white(color) return CHECK.color(color or "white") end

local function picture_number(picture)
  if type(picture) ~= "table" or math.type(picture.picture) ~= "integer" or picture.picture < 0 then
    CHECK.refuse("a picture that came from `paper`", picture)
  end
  return picture.picture
end

-- Text, or a picture.
local function content(value)
  if type(value) == "table" then return { picture = picture_number(value) } end
  return { text = CHECK.text(value) }
end

local function look(player)
  local looks = CALL.scene.looks
  for at = #looks + 1, CHECK.player(player) do looks[at] = { is_hidden = false } end
  return looks[player]
end

DRAW = {}

function DRAW.banner(text) CALL.scene.banner = CHECK.text(text) end
function DRAW.countdown(time) CALL.scene.ends = CHECK.number(time) end
function DRAW.backdrop(color) CALL.scene.backdrop = CHECK.color(color) end
function DRAW.guide(x, y) CALL.scene.guide = point(x, y) end
function DRAW.scores() CALL.scene.has_scores = true end

function DRAW.mark(player, color) look(player).ring = CHECK.color(color) end
function DRAW.caption(player, text) look(player).caption = CHECK.text(text) end
function DRAW.hide(player) look(player).is_hidden = true end

function DRAW.text(text) widget("text", CHECK.text(text)) end
function DRAW.heading(text) widget("heading", CHECK.text(text)) end

function DRAW.card(value, by, note)
  if type(value) == "table" then CALL.picture_count = CALL.picture_count + 1 end
  if CALL.picture_count > MAX_PICTURES then error("A game may show " .. MAX_PICTURES .. " pictures at once.", 0) end
  widget("card", { content = content(value), by = maybe(CHECK.player, by), note = maybe(CHECK.text, note) })
end

function DRAW.button(label, action, value)
  widget("button", { label = CHECK.text(label), action = CHECK.text(action or label), value = value })
end

function DRAW.choices(action, labels)
  for at, label in ipairs(CHECK.list(labels)) do DRAW.button(label, action, at) end
end

function DRAW.field(action, hint) widget("field", { action = CHECK.text(action), hint = CHECK.text(hint or "") }) end

function DRAW.paper(action)
  if CALL.has_paper then error("A game may show one paper at once.", 0) end
  CALL.has_paper = true
  widget("paper", { action = CHECK.text(action) })
end

function DRAW.album(columns)
  local album = {}
  for at, column in ipairs(CHECK.list(columns)) do
    album[at] = {}
    for row, entry in ipairs(CHECK.list(column)) do
      if at > ALBUM_SIDE or row > ALBUM_SIDE then error("An album may have " .. ALBUM_SIDE .. " rows and columns.", 0) end
      album[at][row] = { content = content(CHECK.list(entry).value), by = maybe(CHECK.player, entry.by) }
    end
  end
  CALL.scene.album = album
end

function DRAW.canvas(width, height, action)
  CALL.shapes = {}
  widget("canvas", { size = point(width, height), shapes = CALL.shapes, action = maybe(CHECK.text, action) })
end

function DRAW.rect(x, y, width, height, color)
  shape("rect", { at = point(x, y), size = point(width, height), color = color_or_white(color) })
end

function DRAW.circle(x, y, radius, color)
  shape("circle", { at = point(x, y), radius = CHECK.number(radius), color = color_or_white(color) })
end

function DRAW.line(x, y, to_x, to_y, color)
  shape("line", { from = point(x, y), to = point(to_x, to_y), color = color_or_white(color) })
end

function DRAW.label(text, x, y, color)
  shape("label", { text = CHECK.text(text), at = point(x, y), color = color_or_white(color) }, DEAR)
end

function DRAW.figure(player, x, y) shape("figure", { of = CHECK.player(player), at = point(x, y) }, DEAR) end

function DRAW.sprite(name, x, y, color, size)
  local rows = {}
  for at, row in ipairs(SPRITES[name] or type(name) == "table" and name or CHECK.refuse(SPRITE_NAMES, name)) do
    rows[at] = CHECK.text(row)
    if at > SPRITE_SIDE or #rows[at] > SPRITE_SIDE then error("A sprite may be " .. SPRITE_SIDE .. " pixels across.", 0) end
  end
  local fields = { rows = rows, at = point(x, y), color = CHECK.color(color or "red"), size = CHECK.number(size or 1) }
  shape("sprite", fields, DEAR)
end

OFFER({ draw = true }, "in `draw`", DRAW)
