-- hobnob game 1

title = "Best Answer"
about = [[
Everyone gets the same question, and writes the funniest answer that they can.
Then you vote for your favourite, without knowing who wrote what.
Each vote is 100 points, and the favourite gets 100 more. The last of six rounds counts double.
]]
fewest = 3
screen = true

local ROUNDS, WRITING, VOTING, EACH_REVEAL = 6, 70, 30, 2.5
local MOST_CHOICES = 11
local BACKDROPS = { "purple", "teal", "blue", "brown", "green", "red" }
local PROMPTS, BOT_ANSWERS -- At the end of this file.

local function begin_round(game)
  game.round = game.round + 1
  game.step, game.ends = "write", after(WRITING)
  game.written, game.answers, game.votes = {}, {}, {}
  sound("call")
end

local function all_have(done)
  for _, player in ipairs(players()) do
    if not done[player] then return false end
  end
  return true
end

local function begin_vote(game)
  for player, words in pairs(game.written) do table.insert(game.answers, { by = player, words = words, votes = 0 }) end
  game.answers = shuffle(game.answers)
  game.step, game.ends = "vote", after(#game.answers < 2 and 0 or VOTING + math.min(#game.answers, MOST_CHOICES))
  sound("pop")
end

-- The favourite is shown last. In a crowd, only the best five get a moment of their own.
local function begin_reveal(game)
  for _, number in pairs(game.votes) do game.answers[number].votes = game.answers[number].votes + 1 end
  table.sort(game.answers, function(a, b) return a.votes < b.votes or a.votes == b.votes and a.by < b.by end)
  game.step, game.shown, game.ends = "reveal", 0, after(0)
end

local function points_for(game, answer)
  local is_favourite = answer.votes > 0 and answer.votes == game.answers[#game.answers].votes
  return (answer.votes + (is_favourite and 1 or 0)) * (game.round == ROUNDS and 200 or 100)
end

local function reveal_next(game)
  repeat
    game.shown = game.shown + 1
    add_score(game.answers[game.shown].by, points_for(game, game.answers[game.shown]))
  until game.shown > #game.answers - 5
  local is_last = game.shown == #game.answers
  game.ends = after(is_last and 3 * EACH_REVEAL or EACH_REVEAL)
  sound(is_last and "point" or "pop")
end

function setup(game)
  local order = shuffle(PROMPTS)
  game.prompts, game.round = { table.unpack(order, 1, ROUNDS) }, 0
  begin_round(game)
end

function act(game, player, action, value)
  if action == "write" then game.written[player] = value else game.votes[player] = value end
  sound("pop", player)
end

function tick(game)
  if game.step == "write" then
    if is_over(game.ends) or all_have(game.written) then begin_vote(game) end
  elseif game.step == "vote" then
    if is_over(game.ends) or all_have(game.votes) then begin_reveal(game) end
  elseif is_over(game.ends) then
    if game.shown < #game.answers then
      reveal_next(game)
    elseif game.round < ROUNDS then
      begin_round(game)
    else
      finish(best_players())
    end
  end
end

-- Each player chooses among the answers that follow its own, so in a crowd all are read equally often.
local function choices_of(game, me)
  local own, choices = me or 0, {}
  for number, answer in ipairs(game.answers) do
    if answer.by == me then own = number end
  end
  for step = 1, math.min(#game.answers, MOST_CHOICES) do
    local number = (own + step - 1) % #game.answers + 1
    local answer = game.answers[number]
    if answer.by ~= me then table.insert(choices, { words = answer.words, number = number }) end
  end
  return choices
end

-- Nobody sees an answer before the vote, or its author before the reveal.
function view(game, me)
  local seen = { round = game.round, step = game.step, ends = game.ends, prompt = game.prompts[game.round] }
  seen.mine, seen.done, seen.answers = game.written[me], {}, {}
  for player in pairs(game.step == "write" and game.written or game.votes) do seen.done[player] = true end
  if game.step == "vote" then seen.answers = choices_of(game, me) end
  for number, answer in ipairs(game.answers) do
    if game.step == "reveal" and number <= game.shown then
      local points = points_for(game, answer)
      table.insert(seen.answers, 1, { words = answer.words, by = answer.by, votes = answer.votes, points = points })
    end
  end
  return seen
end

-- `phrase` shows a text in each player's own language, if hobnob has it in that.
function draw(game, me)
  backdrop(BACKDROPS[game.round])
  banner(game.round == ROUNDS and phrase("Last round: double points") or phrase("Round {1} of {2}", game.round, ROUNDS))
  heading(phrase(game.prompt))
  scores()
  if game.step == "reveal" then
    for _, answer in ipairs(game.answers) do
      card(answer.words, answer.by, phrase("Votes: {1}", answer.votes))
      if answer.points > 0 then caption(answer.by, "+" .. answer.points) end
    end
    return
  end
  countdown(game.ends)
  for player in pairs(game.done) do caption(player, phrase("Finished")) end
  if game.step == "write" and not game.mine then
    field("write", phrase("Your answer"))
  elseif game.step == "write" then
    card(game.mine, me)
    text(phrase("Waiting for the others"))
  else
    text(game.done[me] and phrase("Waiting for the others") or phrase("Vote for your favourite."))
    for _, answer in ipairs(game.answers) do
      if game.done[me] then card(answer.words) else button(answer.words, "vote", answer.number) end
    end
  end
end

function bot(game, me)
  suggest(phrase(pick(BOT_ANSWERS)))
end

BOT_ANSWERS = lines [[
A damp sandwich
An emotional goose
One enormous sock
My grandmother's trombone
A suspicious potato
The mayor's spare ladder
A very slow wizard
Half a lighthouse
Three hedgehogs in a coat
Yesterday's pudding
Nothing, but louder
More cheese
]]

PROMPTS = lines [[
The worst name for a goldfish
What a cat is really thinking when it stares at the wall
A flavour of ice cream that would never sell
The title of a very boring superhero film
What the dinosaurs said just before the end
A terrible thing to hear from your pilot
The secret ingredient in the baker's bread
A new Olympic sport that anyone could win
What ducks talk about all day
The least scary name for a pirate ship
A bad slogan for a dentist
What is really at the end of the rainbow
The first thing that a robot would complain about
A surprising thing to find in a birthday cake
The worst thing to shout in a library
A rule that every sofa should come with
What the Moon would write in its diary
The name of a band made up of grandparents
An invention that nobody asked for
Why the chicken stayed on this side of the road
The worst prize to win at a fair
What snails do for excitement
A message that you don't want in a fortune cookie
The real reason that socks go missing
A poor choice of pet for a lighthouse keeper
What aliens would find strangest about us
The title of a cookbook by a dog
A spell that a lazy wizard would invent
The worst thing to use as an umbrella
What a snowman dreams of
A new public holiday, and how to celebrate it
The name of the world's slowest racehorse
Something that you should never juggle
What the fridge does when its door is shut
A bad name for a hotel
The most useless superpower
What babies would say if they could
A sign that your new neighbour is a dragon
The worst way to begin a speech
What is in the mayor's pockets
A smell that should be made into a candle
The one thing that ghosts are afraid of
A school subject that should exist
What trees gossip about
The worst thing to bring to a picnic
A motto for a very cautious knight
What a traffic light does on its day off
The name of a perfume for farmers
An excuse for being late that nobody would believe
What the last biscuit in the tin is thinking
A ride that no theme park would dare to build
The worst material for a pair of trousers
What penguins put on their shopping lists
A headline from the dullest town on Earth
The thing that the astronauts forgot to pack
A bad time to start yodelling
What a volcano says when it is sorry
The title of a lullaby that keeps everyone awake
A job for which an octopus is overqualified
The worst thing to find in your shoe
What cows would do with a million coins
A warning that belongs on a banana
The name of a shop that sells only one thing
What the statue in the square wants to tell us
A terrible topping for pizza
The password to a squirrel's bank account
What clouds do when nobody is looking
A sequel that no fairy tale needs
The worst instrument to play at a wedding
What a spider would say about your house
A new name for Monday
The strangest thing to teach a parrot
What is written on the back of the Moon
A bad thing to hear from your hairdresser
The hobby of a retired supervillain
What fish think that rain is
A sandwich that should be against the law
The worst name for a racing car
What the tooth fairy does with all those teeth
A review of this planet, in a few words
The least helpful thing that a map could say
What sheep count when they can't sleep
A game show for very tired people
The worst souvenir to bring home
What your phone says about you behind your back
A reason to be thrown out of a museum
The name of a dance that only you can do
What a giraffe finds most annoying
A poor name for a guard dog
The thing that would ruin a perfect day at the beach
What bees do at the weekend
A law that a five-year-old would pass
The title of your houseplant's life story
What the wind is trying to say
A bad thing to keep in a hat
The world's least exciting treasure
What a pigeon would do as mayor
A cheer for a team that always loses
The worst place to hide an elephant
What the dishwasher sings to itself
A breakfast cereal for giants
The first words of a message in a bottle
What owls do all night, really
A terrible name for a spaceship
The one item in a very small museum
What a mirror would say if it were honest
A new use for a rubber duck
The worst thing to say to a bear
What happens at a party for teapots
A slogan for the town's worst taxi
The lost eighth wonder of the world
What a hedgehog wants for its birthday
A bad way to end a bedtime story
The name of a colour that has just been discovered
What vegetables have nightmares about
A reason why the train is late today
The worst thing to be famous for
What a mermaid keeps in her garage
A phrase that should be on every doormat
The least relaxing sound to fall asleep to
What the scarecrow does after dark
An app that a caveman would download
The worst filling for a pillow
What a tortoise shouts when it is in a hurry
A surprising thing to learn about your teacher
The name of a castle that has seen better days
What is at the very bottom of the sea
A bad theme for a birthday party
The thing that you would save first from a flood of custard
What worms tell their children
A medal that you deserve
The worst advice for a new king
What a balloon is most proud of
A flavour of toothpaste for monsters
The title of a song about doing the washing up
What the ants are planning
A terrible thing to build out of cheese
The real purpose of eyebrows
What a vampire orders at a café
A sport that is best played in slippers
The worst thing for a magician to pull out of a hat
What the weather forecast says on Mars
A name for a very polite storm
The thing that every time traveller forgets
What a cactus wishes that people knew
A bad gift for a snowman
The least convincing disguise
What frogs sing in the shower
A chapter in the handbook for new ghosts
The worst thing to step on in the dark
What the lift would say if it had had enough
A club that has only one member
The secret talent of the common potato
What a whale says when it answers the phone
A poor name for a brand of glue
The best thing about being a puddle
What is behind the locked door at school
A question that you should never ask a genie
The worst way to carry soup
What a mountain does when it is bored
A film that would be better with more geese
The name of a gym for sloths
What your left foot thinks of your right
A terrible thing to write on a cake
The oddest thing in the lost property box
What a robot keeps under its bed
A new noise for cars to make
The worst job in a fairy tale
What a camel packs for its holidays
A reason to be suspicious of a pumpkin
The title of the world's shortest book
What the stars do in the daytime
A bad name for a lifeboat
The thing that would make chess more exciting
What a dog thinks that your job is
A dish at a restaurant that is run by toddlers
The worst thing to hear from inside a parcel
What the windmill is really for
A tradition that your family should start
The least popular exhibit at the zoo
What a pencil says at the end of a long day
A bad thing to be allergic to
The name of a detective who never solves anything
What the queue is for
A surprising ingredient in a witch's soup
The worst tune for an alarm clock
What a mouse would put in its will
A slogan to get people to visit a swamp
The thing that giants find fiddly
What an egg hopes to be when it grows up
A terrible way to greet a queen
The most dramatic way to say that you are hungry
What is on the television in a beehive
A new event for the school sports day
The worst thing to have a lifetime's supply of
What the sea would say to the river
A name for the fear of Tuesdays
The last thing that you expect in a treasure chest
What the crumbs under the sofa are waiting for
What this game should really be called
]]
