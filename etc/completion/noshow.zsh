#compdef noshow
# zsh completion for noshow. Commands, options and jobs are asked of the program itself.

local program=${~words[1]} command state line context state_descr
local -a config found specs
local -A opt_args
local -i i

for ((i = 2; i < CURRENT; i++)); do
    case $words[i] in
    -c | --config) config=(--config ${(Q)words[++i]/#\~/$HOME}) ;;
    --config=*) config=(${(Q)words[i]}) ;;
    --now) ((i++)) ;;
    -*) ;;
    *) : ${command:=$words[i]} ;;
    esac
done

# Each "  --name=VALUE  What it does" of the help becomes one of _arguments' specs.
specs=(${(f)"$($program ${command:-run} --help 2>/dev/null | sed -En '
    s/[][]/\\&/g
    s/^  (-., )?(--[a-z-]+)=FILE +(.*)/\2=[\3]:file:_files/p; t
    s/^  (-., )?(--[a-z-]+)=([^ ]+) +(.*)/*\2=[\4]:\3:->\2/p; t
    s/^  (-., )?(--[a-z-]+) +(.*)/\2[\3]/p')"})
[[ -n $command ]] || specs=(${(M)specs:#(\*|)--(config|help|now)*} '--version[Print the version]')

case $command in
read) specs+=('2:kind:(git log state transcript workflow)' '3:source:_files') ;;
init) specs+=('*:source:_files') ;;
explain | reset) specs+=('2:job:->job') ;;
status | missed | slots | runs | pause | resume | ack) specs+=('*:job:->job') ;;
esac
_arguments '-c[The config to use]:file:_files' '1:command:->command' $specs && return

case $state in
command)
    found=(${(f)"$($program --help | sed -n 's/^  \([a-z]*\)  */\1:/p')"})
    _describe command found
    ;;
job)
    found=(${(f)"$($program $config check --csv 2>/dev/null |
        sed -E '1d; s/^"(([^"]|"")*)",.*/\1/; t quoted; s/,.*//; :quoted; s/""/"/g')"})
    _wanted jobs expl job compadd -a found
    ;;
--state)
    _values -s , state pending running ok late unknown paused stopped missing partial failed \
        stuck looping
    ;;
--timezone) _time_zone ;;
esac
