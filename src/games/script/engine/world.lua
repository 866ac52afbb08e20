-- What a script can ask about the game, and what its rules can do to the players.

local MAX_ITEMS, MAX_SOUNDS, MAX_PRINTED = 200, 8, 6
-- Seconds for which a player who is moved counts as being there, whatever the frames that are on their way say.
local MOVING = 1
local SOUNDS = { pop = true, call = true, kick = true, hit = true, point = true, miss = true, win = true }

local function seat(player) return CALL.kept.seats[CHECK.player(player)] end

function API.count(entries)
  local count = 0
  for _ in pairs(CHECK.list(entries)) do count = count + 1 end
  return count
end

function API.lines(text)
  local lines, from = {}, 1
  while from <= #text do
    local stop = text:find("\n", from) or #text + 1
    if stop > from then lines[#lines + 1] = text:sub(from, stop - 1) end
    from = stop + 1
  end
  return lines
end

-- The marks are read in phrase.rs.
function API.phrase(...)
  local parts = { ... }
  for at, part in ipairs(parts) do parts[at] = CHECK.text(part) end
  return "\u{E000}" .. table.concat(parts, "\u{E001}") .. "\u{E002}"
end

ASK = {}

function ASK.random(least, most)
  if least == nil then return math.random() end
  if most == nil then least, most = 1, least end
  least, most = math.ceil(CHECK.number(least)), math.floor(CHECK.number(most))
  if least > most then error("There is no whole number from " .. least .. " to " .. most .. ".", 0) end
  return math.random(least, most)
end

function ASK.pick(list)
  if #CHECK.list(list) > 0 then return list[math.random(#list)] end
end

function ASK.shuffle(list)
  local mixed = {}
  for at, value in ipairs(CHECK.list(list)) do
    local other = math.random(at)
    mixed[at] = mixed[other]
    mixed[other] = value
  end
  return mixed
end

function ASK.now() return CALL.now end
function ASK.after(seconds) return CALL.now + CHECK.number(seconds) end
function ASK.is_over(time) return CALL.now >= CHECK.number(time) end
function ASK.seconds_left(time) return math.max(0, math.ceil(CHECK.number(time) - CALL.now)) end

function ASK.everyone_but(other)
  local players = {}
  for player, it in ipairs(CALL.kept.seats) do
    if it.is_here and player ~= other then players[#players + 1] = player end
  end
  return players
end

function ASK.players() return ASK.everyone_but() end
function ASK.random_player() return ASK.pick(ASK.players()) end
function ASK.is_here(player) return seat(player).is_here end
function ASK.name(player) return CALL.people[CHECK.player(player)].name end
function ASK.color(player) return string.format("#%06x", CALL.people[CHECK.player(player)].color) end
function ASK.score(player) return seat(player).score end
function ASK.team(player) return seat(player).team end
function ASK.is_frozen(player) return CALL.now < seat(player).frozen_until end

function ASK.best_players()
  local best, most = {}, 1
  for player, it in ipairs(CALL.kept.seats) do
    if it.score > most then best, most = {}, it.score end
    if it.score == most then best[#best + 1] = player end
  end
  return best
end

function ASK.position(player)
  local move = seat(player).moved
  local at = move and CALL.now < move.time + MOVING and move or CALL.people[player]
  return at.x, at.y
end

function ASK.distance(player, x, y)
  if y == nil then x, y = ASK.position(x) end
  local from_x, from_y = ASK.position(player)
  return math.sqrt((CHECK.number(x) - from_x) ^ 2 + (CHECK.number(y) - from_y) ^ 2)
end

function ASK.areas()
  local names = {}
  for at, area in ipairs(MAP.areas) do names[at] = area.name end
  return names
end

local function area_named(name)
  for _, area in ipairs(MAP.areas) do
    if area.name == name then return area end
  end
  local known = #MAP.areas > 0 and "It has: " .. table.concat(ASK.areas(), ", ") or "It has none"
  error('This map has no area called "' .. CHECK.text(name) .. '". ' .. known .. ".", 0)
end

function ASK.area(name) return table.unpack(area_named(name).spot) end

function ASK.is_in(player, name)
  local x, y = ASK.position(player)
  local left, top, width, height = table.unpack(area_named(name).bounds)
  return x >= left and y >= top and x < left + width and y < top + height
end

function ASK.random_spot() return table.unpack(ASK.pick(MAP.spots)) end
function ASK.start_spot() return table.unpack(MAP.spots[1]) end

function ASK.items()
  local items = {}
  for at, item in ipairs(CALL.kept.items) do items[at] = { kind = item.kind, x = item.x, y = item.y } end
  return items
end

OFFER({ setup = true, tick = true, act = true, draw = true, bot = true }, "inside a function", ASK)

local function keep_last(list, value, most)
  list[#list + 1] = value
  if #list > most then table.remove(list, 1) end
end

local DO = {}

function DO.add_score(player, points)
  local it = seat(player)
  it.score = math.floor(CHECK.number(it.score + CHECK.number(points or 1)))
end

function DO.set_team(player, color)
  local it = seat(player)
  it.team, it.team_color = color, color and CHECK.color(color)
end

function DO.freeze(player, seconds) seat(player).frozen_until = ASK.after(seconds) end

function DO.move(player, x, y) seat(player).moved = { time = CALL.now, x = CHECK.number(x), y = CHECK.number(y) } end

function DO.gather(x, y)
  if x == nil then x, y = ASK.start_spot() end
  local players = ASK.players()
  local radius = (24 + 3 * #players) * MAP.scale
  for at, player in ipairs(players) do
    local angle = 2 * math.pi * at / #players
    DO.move(player, CHECK.number(x) + radius * math.cos(angle), CHECK.number(y) + 0.65 * radius * math.sin(angle))
  end
end

function DO.item(kind, x, y)
  local items = CALL.kept.items
  if #items >= MAX_ITEMS then error("A game may have " .. MAX_ITEMS .. " items at once.", 0) end
  if not SPRITES[kind] then CHECK.refuse(SPRITE_NAMES, kind) end
  items[#items + 1] = { kind = kind, x = CHECK.number(x), y = CHECK.number(y) }
end

function DO.clear_items() CALL.kept.items = {} end

function DO.sound(name, player)
  if not SOUNDS[name] then CHECK.refuse("one of the sounds pop, call, kick, hit, point, miss and win", name) end
  keep_last(CALL.kept.sounds, { time = CALL.now, name = name, only = player and CHECK.player(player) }, MAX_SOUNDS)
end

function DO.finish(winners, note)
  local checked = {}
  for at, player in ipairs(type(winners) == "table" and winners or { winners }) do checked[at] = CHECK.player(player) end
  CALL.kept.result = CALL.kept.result or { winners = checked, note = note and CHECK.text(note) }
end

function DO.print(...)
  local parts = table.pack(...)
  for at = 1, parts.n do parts[at] = tostring(parts[at]):sub(1, 100) end
  keep_last(CALL.kept.printed, table.concat(parts, " "):sub(1, 100), MAX_PRINTED)
end

OFFER({ setup = true, tick = true, act = true }, "in the rules, and not in `draw`, `view` or `bot`", DO)

OFFER({ bot = true }, "in `bot`", {
  walk_to = function(x, y) CALL.wish.walk = { CHECK.number(x), CHECK.number(y) } end,
  suggest = function(text) CALL.wish.text = CHECK.text(text) end,
})
