-- hobnob game 1

title = "The Magpie"
about = [[
One of you is secretly the Magpie. Among eight or more, two are.
By day, follow your arrow on errands, and notice who is where. A Magpie steals from the places that it stands at.
At dusk you hear what was robbed. Talk it over, and then accuse someone or wait.
The town has one accusation, and three days. If it names a Magpie, the town wins. If not, the Magpies do.
]]
fewest = 3

local DAYS, INTRODUCTION, DAY, MEETING, VERDICT = 3, 7, 70, 80, 7
-- In pixels: how near counts as being at a place, and how far one can see.
local AT, SIGHT = 42, 150
-- Seconds for an errand, and for a Magpie who has gone to come back.
local ERRAND, AWAY = 2, 25
local WAIT = 0

local function place_at(game, player)
  for number, place in ipairs(game.places) do
    if distance(player, place.x, place.y) < AT then return number end
  end
end

local function new_errand(game, player)
  local last = game.errands[player]
  local place = random(#game.places - 1)
  game.errands[player] = { place = last and place >= last.place and place + 1 or place }
end

local function names(players)
  local all = {}
  for at, player in ipairs(players) do all[at] = name(player) end
  return table.concat(all, ", ")
end

local function begin_day(game)
  game.day, game.step, game.ends = game.day + 1, "day", after(DAY)
  game.robbed, game.sightings, game.votes = {}, {}, {}
  for _, player in ipairs(players()) do new_errand(game, player) end
  sound("call")
end

local function begin_meeting(game)
  game.step, game.ends = "meeting", after(MEETING)
  gather()
  sound("call")
end

local function side(game, of_magpies)
  local members = {}
  for _, player in ipairs(players()) do
    if (game.magpies[player] == true) == of_magpies then table.insert(members, player) end
  end
  return members
end

local function reveal(game, magpies_win, why)
  local all = {}
  for player in pairs(game.magpies) do table.insert(all, player) end
  finish(side(game, magpies_win), why .. " " .. (#all == 1 and phrase("The Magpie was {1}.", names(all)) or phrase("The Magpies were {1}.", names(all))))
end

-- It takes more votes than any other choice has, waiting included.
local function begin_verdict(game)
  local tally, most = {}, 0
  for _, choice in pairs(game.votes) do tally[choice] = (tally[choice] or 0) + 1 end
  game.accused = WAIT
  for choice, votes in pairs(tally) do
    if votes > most then game.accused, most = choice, votes elseif votes == most then game.accused = WAIT end
  end
  game.step, game.ends = "verdict", after(VERDICT)
  sound(game.accused == WAIT and "pop" or "hit")
end

local function run_errands(game)
  for _, player in ipairs(players()) do
    local here, errand = place_at(game, player), game.errands[player]
    if here ~= errand.place then
      errand.done = nil
    elseif not errand.done then
      errand.done = after(ERRAND)
    elseif is_over(errand.done) then
      add_score(player, 1)
      sound("point", player)
      new_errand(game, player)
    end
    -- Each player's own notes, for the meeting.
    for _, witness in ipairs(here and players() or {}) do
      if distance(witness, player) < SIGHT then
        game.sightings[witness] = game.sightings[witness] or {}
        local seen = game.sightings[witness]
        seen[here] = seen[here] or {}
        seen[here][player] = true
      end
    end
  end
end

function setup(game)
  game.places, game.magpies, game.errands, game.robbed, game.sightings, game.votes = {}, {}, {}, {}, {}, {}
  for _, called in ipairs(shuffle(areas())) do
    local x, y = area(called)
    if #game.places < 9 then table.insert(game.places, { name = phrase(called), x = x, y = y }) end
  end
  while #game.places < 6 do
    local x, y = random_spot()
    table.insert(game.places, { name = phrase("stall {1}", #game.places + 1), x = x, y = y })
  end
  local order = shuffle(players())
  for at = 1, #order >= 8 and 2 or 1 do game.magpies[order[at]] = true end
  game.day, game.step, game.ends = 0, "introduction", after(INTRODUCTION)
  gather()
end

function joined(game, player)
  if not game.errands[player] then new_errand(game, player) end
end

function act(game, player, action, value)
  if action == "steal" then
    game.robbed[value] = true
    sound("pop", player)
  else
    game.votes[player] = value
  end
end

function tick(game)
  game.gone = #side(game, true) == 0 and (game.gone or after(AWAY)) or nil
  if game.gone and is_over(game.gone) then return reveal(game, false, phrase("The thief has flown.")) end
  if game.step == "day" then run_errands(game) end
  local have_voted = game.step == "meeting"
  for _, player in ipairs(players()) do have_voted = have_voted and game.votes[player] end
  if not is_over(game.ends) and not have_voted then return end

  if game.step == "day" and count(game.robbed) < 2 then
    reveal(game, false, phrase("A Magpie must rob two places a day, and did not dare."))
  elseif game.step == "day" then
    begin_meeting(game)
  elseif game.step == "meeting" then
    begin_verdict(game)
  elseif game.step == "verdict" and game.accused ~= WAIT then
    local is_caught = game.magpies[game.accused] == true
    reveal(game, not is_caught, is_caught and phrase("Caught!") or phrase("{1} was innocent!", name(game.accused)))
  elseif game.day == DAYS then
    reveal(game, true, phrase("Nobody was accused in time."))
  else
    begin_day(game)
  end
end

function view(game, me)
  local seen = { day = game.day, step = game.step, ends = game.ends, places = game.places, errand = game.errands[me] }
  seen.magpies = game.magpies[me] and game.magpies
  seen.robbed = (seen.magpies or game.step ~= "day") and game.robbed or {}
  seen.sightings, seen.voted = game.sightings[me] or {}, {}
  for player in pairs(game.votes) do seen.voted[player] = true end
  if game.step == "verdict" then seen.votes, seen.accused = game.votes, game.accused end
  return seen
end

local function draw_day(game, me)
  local goal, here = game.places[game.errand.place], place_at(game, me)
  banner(game.errand.done and phrase("Stay here a moment...") or phrase("Day {1}. Your errand: {2}", game.day, goal.name))
  guide(goal.x, goal.y)
  for number, place in ipairs(game.places) do
    if not game.robbed[number] then sprite("gem", place.x, place.y - 6) end
    label(place.name, place.x, place.y + 10, place == goal and "yellow" or "white")
  end
  for _, player in ipairs(everyone_but(me)) do
    if distance(me, player) > SIGHT then hide(player) end
  end
  if game.magpies then
    text(phrase("Robbed today: {1}. You need 2.", count(game.robbed)))
    if here and not game.robbed[here] then button(phrase("Steal here: {1}", game.places[here].name), "steal", here) end
  end
end

local function draw_meeting(game, me)
  banner(phrase("Who is the Magpie? Talk it over."))
  for number in pairs(game.robbed) do
    local there = {}
    for player in pairs(game.sightings[number] or {}) do table.insert(there, player == me and phrase("yourself") or name(player)) end
    text(phrase("Robbed: {1}. You saw there: {2}.", game.places[number].name, there[1] and table.concat(there, ", ") or phrase("nobody")))
  end
  for player in pairs(game.voted) do caption(player, phrase("Voted")) end
  if game.voted[me] then return end
  for _, player in ipairs(everyone_but(me)) do button(name(player), "vote", player) end
  if game.day < DAYS then button(phrase("Wait a day"), "vote", WAIT) end
end

function draw(game, me)
  countdown(game.ends)
  for player in pairs(game.magpies or {}) do mark(player, "purple") end
  if game.step == "day" then
    draw_day(game, me)
  elseif game.step == "meeting" then
    draw_meeting(game, me)
  elseif game.step == "verdict" then
    banner(game.accused == WAIT and phrase("The town accuses nobody.") or phrase("The town accuses {1}...", name(game.accused)))
    for player, choice in pairs(game.votes) do caption(player, choice == WAIT and phrase("Wait") or name(choice) .. "!") end
  elseif game.magpies then
    heading(phrase("You are a Magpie!"))
    text(phrase("Rob two places each day. Run your errands too, or you will stand out."))
  else
    heading(phrase("You are honest."))
    text(phrase("Run your errands, and watch who goes where."))
  end
end

function bot(game, me)
  local goal = game.places[game.errand.place]
  if game.step == "day" and not (game.magpies and count(game.robbed) < 2 and place_at(game, me) and not game.robbed[place_at(game, me)]) then
    walk_to(goal.x + random(-12, 12), goal.y + random(-8, 8))
  end
end
