@echo off
rem The Makefile's two main targets, for Windows: `.\make run` and `.\make test`.
rem Each sets up what it needs in .venv. PYTHON may say where Python is.
setlocal
cd /d "%~dp0"
set TARGET=%~1
if "%TARGET%"=="" set TARGET=run
set PROJECT=
if /i "%TARGET%"=="run" set PROJECT=.
if /i "%TARGET%"=="test" set "PROJECT=.[dev,video,cluster]"
if not defined PROJECT (
    echo On Windows, the targets are run and test.
    exit /b 2
)
for /f %%v in (.python-version) do set VERSION=%%v
set FITS=-c "import sys; sys.exit(not sys.version.startswith('%VERSION%.'))"
set OURS=.venv\Scripts\python.exe

%OURS% %FITS% 2>nul
if %errorlevel% equ 0 goto install
if defined PYTHON call :create "%PYTHON%"
if not defined MADE call :create py -%VERSION%
if not defined MADE call :create python
if not defined MADE for /f "delims=" %%p in ('uv python find %VERSION% 2^>nul') do call :create "%%p"
if defined MADE goto install
echo Lander Studio needs Python %VERSION%, the newest that h5py and Box2D have wheels for.
echo Get it from python.org, or with 'py install %VERSION%', then run this again.
goto failed

:install
set STAMP=.venv\%TARGET%.installed
%OURS% -c "import os, sys; t = os.path.getmtime; sys.exit(t(sys.argv[1]) < max(t('pyproject.toml'), t('constraints.txt')))" %STAMP% 2>nul
if %errorlevel% equ 0 goto %TARGET%
echo Installing into .venv. The first time takes a minute or two.
%OURS% -m pip install --quiet --disable-pip-version-check --constraint constraints.txt --editable "%PROJECT%"
if %errorlevel% neq 0 goto failed
echo installed> %STAMP%
goto %TARGET%

:run
start "" .venv\Scripts\lander-studio-gui.exe
exit /b 0

:test
%OURS% -m pytest -n 2 --dist worksteal -q
exit /b %errorlevel%

:create
%* %FITS% >nul 2>nul
if %errorlevel% neq 0 exit /b
%* -m venv --clear .venv
if %errorlevel% equ 0 set MADE=1
exit /b

:failed
rem After a double click, the console would close before its message is read.
if "%~1"=="" pause
exit /b 1
