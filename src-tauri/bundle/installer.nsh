; What Backtrail adds to Tauri's installer. tests/wine/installer.test.js runs it.

!include "${__FILEDIR__}\user-path.nsh"

; Tauri's default is the vault's folder, and the first release went there. Whoever tidied it away would lose their history.
; Nothing here may delete more in it than the programs, each by its name.
!define VAULT_FOLDER "$LOCALAPPDATA\Backtrail"
!define RUN_KEY "Software\Microsoft\Windows\CurrentVersion\Run"

; Hooks name backtrail.exe by its whole path. So if there is one in the vault's folder, a current one stays there.
Var KeepsOldProgram

; This runs before the first page, since an upgrade may run the old uninstaller. A silent install has no pages.
!define MUI_CUSTOMFUNCTION_GUIINIT LeaveVaultFolder
Function LeaveVaultFolder
  ${If} ${FileExists} "${VAULT_FOLDER}\backtrail.exe"
    StrCpy $KeepsOldProgram 1
  ${EndIf}
  ${If} $INSTDIR == "${VAULT_FOLDER}"
    StrCpy $INSTDIR "$LOCALAPPDATA\Programs\Backtrail"
  ${EndIf}
FunctionEnd

; The recorder, or an agent's MCP server, may be running. Windows lets a running program be moved, but not replaced or
; deleted. This leaves a copy in its place, so the hooks still work if the user cancels.
!macro Unlock program
  Push $0
  ${If} ${FileExists} "${program}"
    ClearErrors
    FileOpen $0 "${program}" a
    ${If} ${Errors}
      GetTempFileName $0
      Delete $0
      Rename "${program}" $0
      CopyFiles /SILENT $0 "${program}"
    ${Else}
      FileClose $0
    ${EndIf}
  ${EndIf}
  Pop $0
!macroend

!macro NSIS_HOOK_PREINSTALL
  Call LeaveVaultFolder
  SetOutPath $INSTDIR
  ${If} ${FileExists} "${VAULT_FOLDER}\${MAINBINARYNAME}.exe"
    !insertmacro CheckIfAppIsRunning "${VAULT_FOLDER}\${MAINBINARYNAME}.exe" "${PRODUCTNAME}"
  ${EndIf}
  !insertmacro Unlock "$INSTDIR\backtrail.exe"
!macroend

!macro NSIS_HOOK_POSTINSTALL
  ; Lists Backtrail under "Open with" without making it any file's default.
  WriteRegStr SHCTX "Software\Classes\Applications\${MAINBINARYNAME}.exe\shell\open\command" "" '"$INSTDIR\${MAINBINARYNAME}.exe" "%1"'
  !insertmacro EditUserPath AddInstallFolder

  ${If} $KeepsOldProgram = 1
    !insertmacro Unlock "${VAULT_FOLDER}\backtrail.exe"
    CreateDirectory "${VAULT_FOLDER}"
    CopyFiles /SILENT "$INSTDIR\backtrail.exe" "${VAULT_FOLDER}\backtrail.exe"
  ${EndIf}
  ${If} ${FileExists} "${VAULT_FOLDER}\${MAINBINARYNAME}.exe"
    Delete "${VAULT_FOLDER}\${MAINBINARYNAME}.exe"
    Delete "${VAULT_FOLDER}\uninstall.exe"
    ${If} ${FileExists} "$DESKTOP\${PRODUCTNAME}.lnk"
      CreateShortcut "$DESKTOP\${PRODUCTNAME}.lnk" "$INSTDIR\${MAINBINARYNAME}.exe"
    ${EndIf}
    ; Starting in the tray follows the app to its new folder.
    Push $0
    ReadRegStr $0 HKCU "${RUN_KEY}" "${PRODUCTNAME}"
    ${If} $0 != ""
      ${WordReplace} $0 "${VAULT_FOLDER}\" "$INSTDIR\" "+" $0
      WriteRegStr HKCU "${RUN_KEY}" "${PRODUCTNAME}" $0
    ${EndIf}
    Pop $0
  ${EndIf}
!macroend

!macro NSIS_HOOK_PREUNINSTALL
  !insertmacro Unlock "$INSTDIR\backtrail.exe"
!macroend

!macro NSIS_HOOK_POSTUNINSTALL
  DeleteRegKey SHCTX "Software\Classes\Applications\${MAINBINARYNAME}.exe"
  !insertmacro EditUserPath RemoveInstallFolder
  !insertmacro Unlock "${VAULT_FOLDER}\backtrail.exe"
  Delete "${VAULT_FOLDER}\backtrail.exe"
!macroend
