-- The part of Lua that a script gets. The host can stop a script only between instructions, so each function here
-- must end soon whatever it is given. That is why there are no patterns, metatables or pcall.

local MOST = 65536

local function bounded(size, what)
  if size > MOST then error(what .. " is too long.", 0) end
end

local function on_list(work)
  return function(list, ...)
    if type(list) ~= "table" then error("This needs a list, and got " .. type(list) .. ".", 0) end
    bounded(#list, "This list")
    return work(list, ...)
  end
end

local function is_less(a, b) return a < b end

local safe_table = {
  concat = table.concat,
  unpack = table.unpack,
  insert = on_list(table.insert),
  remove = on_list(table.remove),
  -- Through a function of ours, so that the host is asked between comparisons.
  sort = on_list(function(list, order)
    order = order or is_less
    table.sort(list, function(a, b) return (order(a, b)) end)
  end),
}

local find, rep = string.find, string.rep
local safe_string = {
  find = function(text, part, from)
    bounded(#text, "This text")
    return find(text, part, from, true)
  end,
  rep = function(text, times, between)
    bounded(times, "This text")
    return rep(text, times, between)
  end,
}
for _, name in ipairs { "byte", "char", "format", "len", "lower", "reverse", "sub", "upper" } do
  safe_string[name] = string[name]
end
getmetatable("").__index = safe_string

local safe_math = {}
for name, value in pairs(math) do safe_math[name] = value end
safe_math.randomseed = nil

local KEY_RANKS = { number = 1, string = 2 }

-- Lua's own order differs from one machine to the next.
local function ordered_pairs(entries)
  if type(entries) ~= "table" then error("`pairs` needs a table, and got " .. type(entries) .. ".", 0) end
  local keys, at = {}, 0
  for key in next, entries do keys[#keys + 1] = key end
  table.sort(keys, function(a, b)
    local first, second = KEY_RANKS[type(a)] or 3, KEY_RANKS[type(b)] or 3
    if first ~= second or first == 3 then return first < second end
    return a < b
  end)
  return function()
    repeat at = at + 1 until keys[at] == nil or entries[keys[at]] ~= nil
    if keys[at] ~= nil then return keys[at], entries[keys[at]] end
  end
end

-- These are shared with the files that follow, and with no script.
API = {
  assert = assert, error = error, ipairs = ipairs, pairs = ordered_pairs, select = select,
  tonumber = tonumber, tostring = tostring, type = type,
  math = safe_math, string = safe_string, table = safe_table,
}
-- The request that is being answered, and the map that it is about.
CALL, MAP = { op = "load" }, {}

local COLORS = {
  red = 0xe8503c, orange = 0xf89030, yellow = 0xffd84c, green = 0x58b858, teal = 0x38a89c, blue = 0x4880e0,
  purple = 0x9460d0, pink = 0xf888b8, brown = 0x96623f, grey = 0x90909c, white = 0xfff8ec, black = 0x2b2238,
}

local function refuse(wanted, value)
  local got = type(value) == "string" and '"' .. value:sub(1, 30) .. '"' or type(value) == "table" and "a table"
  error("This needs " .. wanted .. ", and got " .. (got or tostring(value)) .. ".", 0)
end

-- Each checks an argument, and gives it in the form that the host reads.
CHECK = { refuse = refuse }

function CHECK.number(value)
  if type(value) ~= "number" or not (math.abs(value) <= 1e9) then refuse("a number", value) end
  return value + 0.0
end

function CHECK.text(value)
  if type(value) ~= "string" and type(value) ~= "number" then refuse("some text", value) end
  return tostring(value):sub(1, 1200)
end

function CHECK.list(value)
  if type(value) ~= "table" then refuse("a list", value) end
  return value
end

function CHECK.player(value)
  if not (math.type(value) == "integer" and CALL.kept and CALL.kept.seats[value]) then refuse("a player", value) end
  return value
end

function CHECK.color(value)
  local is_code = type(value) == "string" and #value == 7 and value:sub(1, 1) == "#"
  local color = COLORS[value] or is_code and tonumber(value:sub(2), 16)
  if not color or color < 0 then refuse('a colour such as "red" or "#ff8800"', value) end
  return color
end

-- Adds functions that work only while one of these is being answered.
function OFFER(ops, where, functions)
  for name, work in pairs(functions) do
    API[name] = function(...)
      if not ops[CALL.op] then error("`" .. name .. "` works only " .. where .. ".", 0) end
      return work(...)
    end
  end
end
