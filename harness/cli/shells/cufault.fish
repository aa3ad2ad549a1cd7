# Completion of cufault for fish.

function __cufault_complete
    set -l words (commandline -opc)
    set -l word (commandline -ct)
    set -l flag (string match -r -- '^--[^=]+=' "$word")
    if set -q flag[1]
        set -a words (string trim -rc = -- $flag)
        set word (string replace -- $flag '' $word)
    end
    set -l program (string replace -r -- '^~/' $HOME/ $words[1])
    set -l unquoted (string unescape -- "$word")
    set -l reply ($program __complete $words[2..] "$unquoted" 2>/dev/null)
    set -l completions $reply[2..]
    if not set -q completions[1]
        switch "$reply[1]"
            case files
                # For an unknown command fish offers files, and handles quotes, escapes and ~.
                set completions (complete -C "__cufault_no_command $word")
            case folders
                set completions (__fish_complete_directories "$word")
            case programs
                set completions (complete -C "$word")
        end
    end
    string join \n -- "$flag"$completions
end

complete -c cufault -f -a '(__cufault_complete)'
